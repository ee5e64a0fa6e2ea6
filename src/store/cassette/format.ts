import type { Folders, Framing, Headers, Recording, Redacted, Reply, Request } from '../../core/exchange.js';
import { checkContent, strayMarkupIn } from '../../core/file-faults.js';
import { at, type Json } from '../../core/json.js';
import { decodeFile, oneLine } from '../../core/text.js';
import { schemaFault } from '../../core/validate.js';
import { BodyReader, BodyWriter } from './sharing.js';

export const FORMAT = 1;

/** The file is valid but from a newer Reprise, so the usual advice to mend or delete it would do harm. */
export class NewerFormat extends Error {}

/** Throws unless the document has the format `known`. */
export function checkFormat(document: Json, known: number): void {
  const format = at(document, 'format');
  if (typeof format === 'number' && format > known)
    throw new NewerFormat(`it has format ${format} and this Reprise reads up to ${known}, so it needs a newer Reprise`);
  if (format !== known) throw new Error(`it does not have "format": ${known}`);
}

/** An exchange as `schemas/cassette.schema.json` describes it. */
export interface StoredExchange {
  id: string;
  recordedAt: string;
  takeAgeMs: number;
  clock?: string;
  endedAfter?: string;
  acceptedAt?: string;
  told?: Recording['told'];
  imported?: Recording['imported'];
  folders?: Folders;
  aliases?: Record<string, string>;
  modelWrote?: string[];
  request: Pick<Request, 'method' | 'route' | 'path'> & Partial<Request>;
  channel?: Recording['channel'];
  view?: string[];
  tokens?: Recording['tokens'];
  reply: { status: number; headers: Headers; origin?: string; framing: Framing; ms: string; frames: string[] };
}

const ifAny = <T extends object>(value: T | undefined): T | undefined =>
  value && Object.keys(value).length ? value : undefined;

function localTime(time: number, utcOffset: number): string {
  const zone = new Date(Math.abs(utcOffset) * 60_000).toISOString().slice(11, 16);
  return new Date(time + utcOffset * 60_000).toISOString().replace('Z', `${utcOffset < 0 ? '-' : '+'}${zone}`);
}

/**
 * The milliseconds before each frame, as in `312 20 18`. Never negative or fractional, whatever the clock or an import
 * said.
 */
function waitsOf({ frames, times }: Reply): string {
  let reached = 0;
  const waits = frames.map((_, index) => {
    const wait = Math.min(Math.max(0, Math.round((times[index] ?? 0) - reached) || 0), Number.MAX_SAFE_INTEGER);
    reached += wait;
    return wait;
  });
  return waits.join(' ');
}

/** `name` is the id by which later bodies refer to this one in `$same`. */
export function toStored(
  { id, world, request, reply, ...rest }: Recording,
  bodies: BodyWriter,
  name = id,
): StoredExchange {
  const { method, route, path, query, headers, form, body } = request;
  return {
    id,
    recordedAt: localTime(world.now, world.utcOffset),
    takeAgeMs: Math.max(0, world.now - world.takeStart),
    clock: world.clock === undefined ? undefined : new Date(world.clock).toISOString(),
    endedAfter: rest.endedAfter,
    acceptedAt: rest.acceptedAt,
    told: rest.told,
    imported: rest.imported,
    folders: ifAny(world.folders),
    aliases: ifAny(rest.aliases),
    modelWrote: rest.modelWrote,
    request: {
      method,
      route,
      path,
      query: query || undefined,
      headers: ifAny(headers),
      ...(form !== 'none' && { form, body: bodies.write(name, body) }),
    },
    channel: rest.channel,
    view: rest.view,
    tokens: rest.tokens,
    reply: {
      status: reply.status,
      headers: reply.headers,
      origin: rest.origin,
      framing: reply.framing,
      ms: waitsOf(reply),
      frames: reply.frames,
    },
  };
}

export function fromStored(stored: StoredExchange, bodies: BodyReader, name = stored.id): Redacted<Recording> {
  const { id, recordedAt, request, reply } = stored;
  const now = Date.parse(recordedAt);
  if (Number.isNaN(now)) throw new Error(`exchange ${id} has no real date in "recordedAt"`);
  const { form } = request;
  if (!form && request.body !== undefined) throw new Error(`exchange ${id} has a "body" but no "form"`);
  if ((form === 'text' || form === 'base64') && typeof request.body !== 'string')
    throw new Error(`exchange ${id} has the form "${form}", so its "body" must be a string`);
  const utcOffset = (Date.parse(`${recordedAt.slice(0, -6)}Z`) - now) / 60_000;
  let time = 0;
  const waits = reply.ms.split(' ');
  // A hand edit may have added or removed frames.
  const times = reply.frames.map((_, index) => {
    time += Number(waits[index] ?? 0);
    return time;
  });
  const recording: Recording = {
    id,
    world: {
      now,
      takeStart: now - stored.takeAgeMs,
      utcOffset,
      folders: stored.folders ?? {},
      ...(stored.clock && { clock: Date.parse(stored.clock) }),
    },
    request: {
      method: request.method,
      route: request.route,
      path: request.path,
      query: request.query ?? '',
      headers: request.headers ?? {},
      form: form ?? 'none',
      body: bodies.read(name, request.body ?? null),
    },
    reply: { status: reply.status, headers: reply.headers, framing: reply.framing, frames: reply.frames, times },
    channel: stored.channel,
    view: stored.view,
    tokens: stored.tokens,
    aliases: stored.aliases,
    modelWrote: stored.modelWrote,
    origin: reply.origin,
    endedAfter: stored.endedAfter,
    acceptedAt: stored.acceptedAt,
    told: stored.told,
    imported: stored.imported,
  };
  return recording as Redacted<Recording>;
}

/** JSON strings hold no line break, so this can match nothing but a reference. */
const REFERENCE = /\{\n\s*("\$same": "\w+")(?:,\n\s*"items": \[\n\s*(\d+),\n\s*(\d+)\n\s*\])?\n\s*\}/g;

/** A file's text, an exchange at a time, so that writing it never needs all of it in memory. */
export function* trajectoryPieces(recordings: readonly Redacted<Recording>[]): Generator<string> {
  const bodies = new BodyWriter();
  yield `{\n  "format": ${FORMAT},\n  "exchanges": [`;
  for (const [index, recording] of recordings.entries()) {
    // Wrapping it in two lists gives it the indent that it has in the file.
    const text = JSON.stringify([[toStored(recording, bodies)]], null, 2).slice('[\n  ['.length, -'\n  ]\n]'.length);
    if (index) yield ',';
    yield text.replace(REFERENCE, (_, same, from, to) => `{ ${same}${from ? `, "items": [${from}, ${to}]` : ''} }`);
  }
  yield `${recordings.length ? '\n  ' : ''}]\n}\n`;
}

export const printTrajectory = (recordings: readonly Redacted<Recording>[]): string =>
  [...trajectoryPieces(recordings)].join('');

function parseDocument(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    checkContent(text);
    throw new Error(strayMarkupIn(text) ?? `it is not valid JSON (${oneLine((error as Error).message)})`);
  }
}

export function checkedExchanges(document: unknown): StoredExchange[] {
  const fault = schemaFault('cassette', document);
  if (fault) throw new Error(fault);
  const { exchanges } = document as { exchanges: StoredExchange[] };
  if (new Set(exchanges.map(({ id }) => id)).size < exchanges.length) throw new Error('two exchanges have the same id');
  return exchanges;
}

/** Throws an error that says what is wrong with the file. */
export function parseTrajectory(bytes: Uint8Array): Redacted<Recording>[] {
  const document = parseDocument(decodeFile(bytes));
  checkFormat(document, FORMAT);
  const bodies = new BodyReader();
  return checkedExchanges(document).map((exchange) => fromStored(exchange, bodies));
}
