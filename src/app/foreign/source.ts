import type { Recording, World } from '../../core/exchange.js';
import type { Json } from '../../core/json.js';
import { HEADER_NAME } from '../../wire/headers.js';

export type SourceHeaders = Record<string, string[]>;

export interface SourceMessage {
  headers: SourceHeaders;
  /** Compressed or not, whatever the headers say. */
  bytes: Buffer;
}

/** What a HAR made by `reprise export` holds beyond the standard's fields. */
export interface RepriseHarFields
  extends Pick<Recording, 'aliases' | 'origin' | 'acceptedAt' | 'imported'>,
    Pick<World, 'folders' | 'utcOffset'> {
  route: string;
  /** The part of the URL that stands for the route. */
  base: string;
  takeAgeMs: number;
  times: number[];
}

/** One request and its reply as another recorder kept them, with any secrets. */
export interface SourceExchange {
  method: string;
  url: string;
  status: number;
  request: SourceMessage;
  reply: SourceMessage;
  startedAt?: number;
  ms?: number;
  /** Each way in which this is not what passed over the wire. */
  inexact: string[];
  extras?: RepriseHarFields;
}

/** Why one exchange is left out. The rest of its file is still imported. */
export class Skip extends Error {}

/** A file of another recorder. */
export interface SourceFile {
  format: string;
  /** In the order in which they happened, each with its number in the file. `read` may throw. */
  entries: { number: number; method?: string; url?: string; read(): SourceExchange }[];
}

export function headersOf(pairs: [string, string][]): SourceHeaders {
  const headers = new Map<string, string[]>();
  for (const [name, value] of pairs) {
    // HTTP/2's pseudo-headers are not headers. Firefox joins repeated ones with line breaks.
    if (HEADER_NAME.test(name))
      headers.set(name.toLowerCase(), [...(headers.get(name.toLowerCase()) ?? []), ...value.trim().split(/\s*\n\s*/)]);
  }
  return Object.fromEntries(headers);
}

/** `Buffer.from` passes over what is not base64, which would change a body silently. */
export function fromBase64(text: string): Buffer {
  if (/[^\w\s+/=-]/.test(text)) throw new Error('it has base64 that is not valid');
  return Buffer.concat(text.split(/=+/).map((part) => Buffer.from(part, 'base64')));
}

export const timeOf = (text: string | undefined): number | undefined => Date.parse(text ?? '') || undefined;

export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`it has no ${what}`);
  return value;
}

export function statusOf(value: Json | undefined): number {
  return Number(required(/^-?\d+$/.exec(String(value))?.[0], 'status code'));
}
