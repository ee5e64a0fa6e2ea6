import type { Folders, Framing, Headers, Recording, Redacted, Request } from '../core/exchange.js';
import { at, type Json } from '../core/json.js';
import { decodeFile, oneLine } from '../core/text.js';
import { schemaFault } from '../schema/validate.js';
import { BodyReader, BodyWriter } from './sharing.js';

export const FORMAT = 1;

/** An exchange as `schemas/cassette.schema.json` describes it. */
export interface StoredExchange {
  id: string;
  recordedAt: string;
  takeAgeMs: number;
  acceptedAt?: string;
  imported?: Recording['imported'];
  folders?: Folders;
  aliases?: Record<string, string>;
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

export function toStored({ id, world, request, reply, ...rest }: Recording, bodies: BodyWriter): StoredExchange {
  const { method, route, path, query, headers, form, body } = request;
  return {
    id,
    recordedAt: localTime(world.now, world.utcOffset),
    takeAgeMs: Math.max(0, world.now - world.takeStart),
    acceptedAt: rest.acceptedAt,
    imported: rest.imported,
    folders: ifAny(world.folders),
    aliases: ifAny(rest.aliases),
    request: {
      ...{ method, route, path, query: query || undefined, headers: ifAny(headers) },
      ...(form !== 'none' && { form, body: bodies.write(id, body) }),
    },
    channel: rest.channel,
    view: rest.view,
    tokens: rest.tokens,
    reply: {
      ...{ status: reply.status, headers: reply.headers, origin: rest.origin, framing: reply.framing },
      ms: reply.times.map((time, index) => time - (reply.times[index - 1] ?? 0)).join(' '),
      frames: reply.frames,
    },
  };
}

export function fromStored(stored: StoredExchange, bodies: BodyReader): Redacted<Recording> {
  const { id, recordedAt, request, reply } = stored;
  const now = Date.parse(recordedAt);
  if (Number.isNaN(now)) throw new Error(`exchange ${id} has no real date in "recordedAt"`);
  const utcOffset = (Date.parse(`${recordedAt.slice(0, -6)}Z`) - now) / 60_000;
  let time = 0;
  const times = reply.ms.split(' ').map((step) => {
    time += Number(step);
    return time;
  });
  const recording: Recording = {
    id,
    world: { now, takeStart: now - stored.takeAgeMs, utcOffset, folders: stored.folders ?? {} },
    request: {
      method: request.method,
      route: request.route,
      path: request.path,
      query: request.query ?? '',
      headers: request.headers ?? {},
      form: request.form ?? 'none',
      body: bodies.read(id, request.body ?? null),
    },
    reply: { status: reply.status, headers: reply.headers, framing: reply.framing, frames: reply.frames, times },
    channel: stored.channel,
    view: stored.view,
    tokens: stored.tokens,
    aliases: stored.aliases,
    origin: reply.origin,
    acceptedAt: stored.acceptedAt,
    imported: stored.imported,
  };
  return recording as Redacted<Recording>;
}

export function printTrajectory(recordings: readonly Redacted<Recording>[]): string {
  const bodies = new BodyWriter();
  const exchanges = recordings.map((recording) => toStored(recording, bodies));
  // JSON strings hold no line break, so this can match nothing but a reference.
  const reference = /\{\n\s*("\$same": "\w+")(?:,\n\s*"items": \[\n\s*(\d+),\n\s*(\d+)\n\s*\])?\n\s*\}/g;
  const text = JSON.stringify({ format: FORMAT, exchanges }, null, 2);
  return `${text.replace(reference, (_, same, from, to) => `{ ${same}${from ? `, "items": [${from}, ${to}]` : ''} }`)}\n`;
}

function parseDocument(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    const marker = /^(?:<{7}|={7}|>{7})(?: |\r?$)/m.exec(text);
    if (marker)
      throw new Error(`it has git merge-conflict markers at line ${text.slice(0, marker.index).split('\n').length}`);
    if (text.startsWith('version https://git-lfs'))
      throw new Error('it is a Git LFS pointer whose content was not fetched');
    throw new Error(text.trim() ? `it is not valid JSON (${oneLine((error as Error).message)})` : 'it is empty');
  }
}

/** Throws an error that says what is wrong with the file. */
export function parseTrajectory(bytes: Uint8Array): Redacted<Recording>[] {
  const document = parseDocument(decodeFile(bytes));
  const format = at(document, 'format');
  if (typeof format === 'number' && format > FORMAT) {
    throw new Error(`it has format ${format} and this Reprise reads up to ${FORMAT}, so it needs a newer Reprise`);
  }
  if (format !== FORMAT) throw new Error(`it does not have "format": ${FORMAT}, as a trajectory must`);
  const fault = schemaFault('cassette', document);
  if (fault) throw new Error(fault);
  const { exchanges } = document as unknown as { exchanges: StoredExchange[] };
  if (new Set(exchanges.map(({ id }) => id)).size < exchanges.length) throw new Error('two exchanges have the same id');
  const bodies = new BodyReader();
  return exchanges.map((exchange) => fromStored(exchange, bodies));
}
