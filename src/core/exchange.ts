import type { Json } from './json.js';
import type { Usage } from './step.js';

export const MODES = ['replay', 'auto', 'record', 'passthrough'] as const;
export type Mode = (typeof MODES)[number];

export const OUTCOMES = ['replayed', 'recorded', 'forwarded', 'faked', 'faulted', 'missed', 'failed'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type Headers = Record<string, string>;
export type Environment = Record<string, string | undefined>;

/** What of a request can change the answer. */
export interface Request {
  method: string;
  route: string;
  path: string;
  /** Sorted by name, without credentials. */
  query: string;
  headers: Headers;
  form: 'none' | 'json' | 'multipart' | 'text' | 'base64';
  body: Json;
}

export type Framing = 'whole' | 'sse' | 'lines' | 'array' | 'aws' | 'base64';

export interface Reply {
  status: number;
  headers: Headers;
  framing: Framing;
  /** Joined, and for `aws` and `base64` decoded, they are the bytes of the body. */
  frames: string[];
  /** When each frame arrived, in ms since the request. */
  times: number[];
}

/** Where a machine keeps things. A folder may have several spellings, as behind a symbolic link. */
export type Folders = Partial<Record<'cwd' | 'root' | 'home' | 'temp' | 'fresh', string[]>>;

/** What "now" and "here" meant for a request. */
export interface World {
  now: number;
  takeStart: number;
  /** Minutes east of UTC. */
  utcOffset: number;
  folders: Folders;
}

/** A stored exchange. */
export interface Recording {
  id: string;
  world: World;
  request: Request;
  reply: Reply;
  /** The reply as plain messages, for people who read the file. Never replayed. */
  view?: string[];
  tokens?: Usage;
  /** Ids of this request, each with the value that the same id has in older recordings. */
  aliases?: Record<string, string>;
  /** The upstream's URL, kept only if the reply links to it. */
  origin?: string;
  /** When `reprise accept` last changed the request. */
  acceptedAt?: string;
}

declare const redacted: unique symbol;
/** Holds no secret. Made only by `redact`, or read back from a store. */
export type Redacted<T> = T & { readonly [redacted]: true };

/** What stands for a secret. Its characters need no escaping in JSON, a URL or a shell. */
export const PLACEHOLDER = /REDACTED__[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*__/g;

/** Keys whose values are encoded, signed or encrypted, and so not text. */
export const isOpaqueKey = (key: string): boolean => OPAQUE_KEYS.has(key);
const OPAQUE_KEYS = new Set([
  'signature',
  'thoughtSignature',
  'thought_signature',
  'encrypted_content',
  'encrypted_index',
  'redactedContent',
  'b64_json',
  'embedding',
  'base64',
]);

/** Keys that hold reasoning which the provider has signed: it must come back as it was sent. */
export const isSignedKey = (key: string): boolean =>
  key === 'thinking' || key === 'reasoningContent' || key === 'reasoning_details';

export const targetOf = ({ method, route, path, query }: Request): string =>
  `${method} /${route}${path}${query && `?${query}`}`;
