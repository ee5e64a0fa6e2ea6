import type { ErrorCode } from './error.js';
import type { Json } from './json.js';
import type { Usage } from './step.js';
import type { TraceContext } from './trace-context.js';

export type Mode = 'replay' | 'auto' | 'record' | 'passthrough';

export const OUTCOMES = ['replayed', 'recorded', 'forwarded', 'faked', 'faulted', 'missed', 'failed'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** True if a report counts any request at all. */
export const hasTraffic = ({ counts }: { counts: Record<Outcome, number> }): boolean =>
  Object.values(counts).some(Boolean);

export const isFetch = (method: string): boolean => method === 'GET' || method === 'HEAD';

export type Headers = Record<string, string>;
export type Environment = Record<string, string | undefined>;

/** The parts of a request that can affect the answer. */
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

export type Framing = 'whole' | 'sse' | 'lines' | 'array' | 'aws' | 'base64' | 'socket';
export const isStreamed = (framing: Framing): boolean => framing !== 'whole' && framing !== 'base64';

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

/** The time and the folders of the machine that sent a request. */
export interface World {
  now: number;
  takeStart: number;
  /** The `recordedAt` that the test was given for its fake clock, if it asked. */
  clock?: number;
  /** Minutes east of UTC. */
  utcOffset: number;
  folders: Folders;
}

/** The method of a request that is one message of an MCP client. Its reply is what the server sent after it. */
export const MCP = 'MCP';
/** The MCP server under whose name the calls of recorded tools are stored. */
export const RECORDED_TOOLS = 'recorded-tools';
/** The method of a WebSocket's handshake, which has no body, and of each message of its client. */
export const SOCKET = 'WS';

/** Where a client's message stood in its channel. Ids are those of other recordings in the same file. */
export interface Position {
  /**
   * The latest finished calls on this connection that may have changed the server. Each lists those before it in turn.
   */
  after?: string[];
  /** Such calls that were running at the same time. */
  during?: string[];
  /** The latest such call on any other connection, if this one had made none. */
  since?: string;
  /** For a call that `auto` recorded although an equal one exists: the call at which its connection went live. */
  branch?: string;
  /** For a client's answer: the recording that holds the server's request. */
  answers?: string;
  /** Whether the server's list of tools marked this tool as read-only. */
  readOnly?: boolean;
  /** When the client cancelled it, in ms since it was sent. */
  cancelledMs?: number;
  /** The indexes of frames that are not part of this call's answer, and only arrived after it. */
  apart?: number[];
  /** Temp folders that the server was started with and that the reply mentions, keyed by where they were given. */
  folders?: Record<string, string>;
  /** A hash of the code of the local server that answered. */
  source?: string;
  /** For a socket, a letter for each frame: `t` text, `j` JSON sent as binary, `b` other binary, `c` the close. */
  kinds?: string;
  /** Which of the client's subprotocols the server chose, counted from 0. */
  protocol?: number;
}

/** How an event stream that was fetched by GET stood among the other requests. Each `after` names one as `FILE#ID`. */
export interface StreamSteps {
  /** The last request before it that may have caused its events. */
  after?: string;
  /** Such requests while it was open, each with the index of the first frame that came later. */
  cues?: { frame: number; after: string }[];
  /** When the client left, in ms since the request. Absent if the stream had its end. */
  leftMs?: number;
}

/** True for an event stream that is not simply a whole reply: it waits for requests, or never had its end. */
export const isOpenStream = ({ stream }: Recording): boolean => !!stream?.cues || stream?.leftMs !== undefined;

/** What `reprise fork` told the model in place of a tool's result. */
export interface ToldResult {
  /** Which of the request's results, counted from 0. */
  result: number;
  text: string;
}

/** A stored exchange. */
export interface Recording {
  id: string;
  world: World;
  request: Request;
  reply: Reply;
  tokens?: Usage;
  /** Ids of this request, each with the value that the same id has in older recordings. */
  aliases?: Record<string, string>;
  /** The upstream's URL, kept only if the reply links to it. */
  origin?: string;
  /** Values in it that look like secrets, but that a model wrote first. */
  modelWrote?: string[];
  /** Among calls that overlapped, the one whose reply ended just before this one, as `FILE#ID`. */
  endedAfter?: string;
  /** When `reprise accept` last changed the request. */
  acceptedAt?: string;
  /** Where the model got other results than `request`, which is as the client sent it. */
  told?: ToldResult[];
  /** On a fork's first new recording: the original's folder, and the turn of it that this stands for. */
  forkOf?: { cassette: string; turn: number };
  /** Set by `reprise import`, with each way in which the source did not keep what was sent. */
  imported?: { format: string; inexact?: string[] };
  channel?: Position;
  stream?: StreamSteps;
}

/** One request of a take and its outcome. */
export interface Exchange {
  outcome: Outcome;
  /** As it was sent in this take, whatever a recording that answered it says. */
  request: Request;
  /**
   * As the client got it, with any secret, unless the exchange is `Redacted`. Undefined if Reprise answered with an
   * error.
   */
  reply?: Reply;
  status: number;
  startedAt: number;
  ms: number;
  /** For an error of our own. */
  code?: ErrorCode;
  /** True if a scripted fault kept the client from reading the reply to its end. */
  isCut?: boolean;
  /** For a retry after a timeout: when the same request started whose reply the client never saw. */
  retryOf?: number;
  /** The message that the client got, for a miss or an error of our own. */
  error?: string;
  /** The id of a miss's cause. */
  cause?: string;
  /** What the log adds to its line, such as why the reply was not saved. */
  note?: string;
  trace?: TraceContext;
}

declare const redacted: unique symbol;
/** Holds no secret. Made only by `redact`, or read back from a store. */
export type Redacted<T> = T & { readonly [redacted]: true };

/** What an MCP message asks for, as in `tools/call read_file`. */
export const callNameOf = ({ path }: Request): string => path.slice(1).replace(/^(tools\/call|prompts\/get)\//, '$1 ');

export function targetOf(request: Request): string {
  const { method, route, path, query } = request;
  return `${method} ${method === MCP ? `${route} ${callNameOf(request)}` : `/${route}${path}`}${query && `?${query}`}`;
}

/** When a recording's reply ended, at the latest: rounding may have taken a millisecond. */
export const endOf = ({ world, reply }: Recording): number => world.now + (reply.times.at(-1) ?? 0) + 1;
