import { inCurrentForm } from '../../core/current-form.js';
import { messageOf } from '../../core/error.js';
import type { Folders, Framing, Headers, Recording, Redacted, Reply, Request } from '../../core/exchange.js';
import { checkContent, hasConflictMarkers, strayMarkupIn } from '../../core/file-faults.js';
import { at, isObject, type Json } from '../../core/json.js';
import { sumOf } from '../../core/sum.js';
import { decodeFile, oneLine } from '../../core/text.js';
import { schemaFault } from '../../core/validate.js';
import { checkHeap } from '../heap-check.js';
import { migratedFile } from './format-1.js';
import { linesOf } from './lines.js';
import { printJson } from './print.js';
import { type CompactFrames, compactFrames } from './reply/compact.js';
import { expandFrames } from './reply/expand.js';
import { ECHOED_KEY } from './reply/parts.js';
import { repeatsOf, type StoredFrames } from './reply/stored-frames.js';
import { BodyReader, BodyWriter } from './shared-values.js';

export const FORMAT = 2;

/** The file is valid but from a newer Reprise, so the usual advice to mend or delete it would do harm. */
export class NewerFormat extends Error {}

/** Git has both sides of such a file, so a new recording may take its place. */
export class MergeConflict extends Error {}

/** Throws unless the document has the format `known`. */
export function checkFormat(document: Json, known: number): void {
  const format = at(document, 'format');
  if (typeof format === 'number' && format > known)
    throw new NewerFormat(`it has format ${format} and this Reprise reads up to ${known}, so it needs a newer Reprise`);
  if (format !== known) throw new Error(`it does not have "format": ${known}`);
}

/** An exchange as `schemas/cassette.schema.json` describes it. */
export interface StoredExchange {
  /** Absent in format 1, which refers to an exchange by its id. */
  number?: number;
  id: string;
  recordedAt: string;
  takeAgeMs: number;
  clock?: string;
  endedAfter?: string;
  acceptedAt?: string;
  told?: Recording['told'];
  forkOf?: Recording['forkOf'];
  imported?: Recording['imported'];
  folders?: Folders;
  aliases?: Record<string, string>;
  modelWrote?: string[];
  request: Pick<Request, 'method' | 'route' | 'path'> & Partial<Request>;
  channel?: Recording['channel'];
  stream?: Recording['stream'];
  tokens?: Recording['tokens'];
  reply: { status: number; headers: Headers; origin?: string; framing: Framing; ms: string } & StoredFrames;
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
  return waits.slice(0, waits.findLastIndex(Boolean) + 1).join(' ');
}

const recordOf = <T, U>(
  map: ReadonlyMap<string, T>,
  change: (value: T, name: string) => U,
): Record<string, U> | undefined =>
  map.size ? Object.fromEntries([...map].map(([name, value]) => [name, change(value, name)])) : undefined;

function byLines(text: string): string | string[] {
  const lines = linesOf(text);
  return lines.length > 1 ? lines : text;
}

/** Later exchanges refer to this one by `number`. Unlike its id, that is the same when it is recorded again. */
export function toStored(
  { id, world, request, reply, ...rest }: Recording,
  bodies: BodyWriter,
  number: number,
  { texts, cuts, escapes, values, parts, repeats, frames }: CompactFrames = compactFrames(reply),
): StoredExchange {
  const { method, route, path, query, headers, form } = request;
  const name = String(number);
  const body = bodies.write(name, request.body, form === 'text');
  bodies.answers.add(name, texts);
  // What is new in every recording stands together, away from what is not, so that a diff has little context.
  return {
    number,
    request: {
      method,
      route,
      path,
      query: query || undefined,
      headers: ifAny(headers),
      ...(form !== 'none' && { form, body }),
    },
    folders: ifAny(world.folders),
    imported: rest.imported,
    acceptedAt: rest.acceptedAt,
    told: rest.told,
    forkOf: rest.forkOf,
    id,
    recordedAt: localTime(world.now, world.utcOffset),
    takeAgeMs: Math.max(0, world.now - world.takeStart),
    clock: world.clock === undefined ? undefined : new Date(world.clock).toISOString(),
    endedAfter: rest.endedAfter,
    aliases: ifAny(rest.aliases),
    modelWrote: rest.modelWrote,
    channel: rest.channel,
    stream: rest.stream,
    tokens: rest.tokens,
    reply: {
      texts: recordOf(texts, byLines),
      cuts: recordOf(cuts, String),
      ms: waitsOf(reply),
      repeats,
      values: recordOf(values, (list) => (list.some((value) => value.includes('|')) ? list : list.join('|'))),
      parts: recordOf(parts, (part, own) => (ECHOED_KEY.test(own) ? bodies.texts.write(part) : part)),
      headers: reply.headers,
      status: reply.status,
      origin: rest.origin,
      framing: reply.framing,
      escapes: ifAny(escapes),
      frames,
    },
  };
}

/** About what a frame takes in memory beyond its template. */
const FRAME_BYTES = 40;

function framesOf({ id, reply }: StoredExchange, bodies: BodyReader, name: string): string[] {
  const texts = new Map(Object.entries(reply.texts ?? {}).map(([own, text]) => [own, [text].flat().join('')]));
  const parts = Object.entries(reply.parts ?? {}).map(([own, part]): [string, string] => [
    own,
    isObject(part) ? bodies.texts.read(name, part) : String(part),
  ]);
  bodies.answers.add(name, texts);
  const sizes = reply.repeats
    ? repeatsOf(reply).map((times, at) => times * ((reply.frames[at]?.length ?? 0) + FRAME_BYTES))
    : [];
  const size = sumOf(sizes, Number);
  if (size) checkHeap(`the reply of exchange ${id}`, size);
  try {
    return expandFrames(reply, texts, new Map(parts));
  } catch (error) {
    throw new Error(`the reply of exchange ${id} ${messageOf(error)}`);
  }
}

export function fromStored(
  stored: StoredExchange,
  bodies: BodyReader,
  name = String(stored.number ?? stored.id),
): Redacted<Recording> {
  const { id, recordedAt, request, reply } = stored;
  const now = Date.parse(recordedAt);
  if (Number.isNaN(now)) throw new Error(`exchange ${id} has no real date in "recordedAt"`);
  const { form } = request;
  if (!form && request.body !== undefined) throw new Error(`exchange ${id} has a "body" but no "form"`);
  const body = bodies.read(name, request.body ?? null, form === 'text');
  if ((form === 'text' || form === 'base64') && typeof body !== 'string')
    throw new Error(`exchange ${id} has the form "${form}", so its "body" must be a string`);
  const utcOffset = (Date.parse(`${recordedAt.slice(0, -6)}Z`) - now) / 60_000;
  const frames = framesOf(stored, bodies, name);
  let time = 0;
  const waits = reply.ms.split(' ');
  // A hand edit may have added or removed frames.
  const times = frames.map((_, index) => {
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
    request: inCurrentForm({
      method: request.method,
      route: request.route,
      path: request.path,
      query: request.query ?? '',
      headers: request.headers ?? {},
      form: form ?? 'none',
      body,
    }),
    reply: { status: reply.status, headers: reply.headers, framing: reply.framing, frames, times },
    channel: stored.channel,
    stream: stored.stream,
    tokens: stored.tokens,
    aliases: stored.aliases,
    modelWrote: stored.modelWrote,
    origin: reply.origin,
    endedAfter: stored.endedAfter,
    acceptedAt: stored.acceptedAt,
    told: stored.told,
    forkOf: stored.forkOf,
    imported: stored.imported,
  };
  return recording as Redacted<Recording>;
}

/** A file's text, an exchange at a time, so that writing it never needs all of it in memory. */
export function* trajectoryPieces(recordings: readonly Redacted<Recording>[]): Generator<string> {
  const bodies = new BodyWriter();
  yield `{\n  "format": ${FORMAT},\n  "exchanges": [`;
  for (const [index, recording] of recordings.entries()) {
    yield `${index ? ',' : ''}\n    ${printJson(toStored(recording, bodies, index + 1) as unknown as Json, '    ')}`;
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
    if (hasConflictMarkers(text)) throw new MergeConflict(strayMarkupIn(text));
    throw new Error(strayMarkupIn(text) ?? `it is not valid JSON (${oneLine((error as Error).message)})`);
  }
}

export function checkedExchanges(document: unknown): StoredExchange[] {
  const fault = schemaFault('cassette', document);
  if (fault) throw new Error(fault);
  const { exchanges } = document as { exchanges: StoredExchange[] };
  if (new Set(exchanges.map(({ id }) => id)).size < exchanges.length) throw new Error('two exchanges have the same id');
  const numbers = exchanges.flatMap(({ number }) => number ?? []);
  if (new Set(numbers).size < numbers.length) throw new Error('two exchanges have the same number');
  return exchanges;
}

/** Gives the recordings and the format that they were in, or throws an error that says what is wrong with the file. */
export function parseFile(bytes: Uint8Array): { recordings: Redacted<Recording>[]; format: number } {
  const stored = parseDocument(decodeFile(bytes));
  const isOld = at(stored, 'format') === 1;
  const document = isOld ? migratedFile(stored) : stored;
  checkFormat(document, FORMAT);
  const bodies = new BodyReader();
  const recordings = checkedExchanges(document).map((exchange) => fromStored(exchange, bodies));
  return { recordings, format: isOld ? 1 : FORMAT };
}

export const parseTrajectory = (bytes: Uint8Array): Redacted<Recording>[] => parseFile(bytes).recordings;
