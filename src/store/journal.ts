import { randomBytes } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { filesIn, ifPresent, shown } from '../core/files.js';
import { type Json, tryParse } from '../core/json.js';
import { MORE_MEMORY } from '../core/memory.js';
import { HOST, isRunning } from '../core/processes.js';
import { sharedStart } from '../core/shared-start.js';
import { checkedExchanges, FORMAT, fromStored, type StoredExchange, toStored } from './cassette/format.js';
import { migratedExchange } from './cassette/format-1.js';
import { oldFolder } from './cassette/name.js';
import { plainFrames } from './cassette/reply/compact.js';
import { BodyReader, BodyWriter } from './cassette/shared-values.js';
import type { Change } from './change.js';
import { checkHeap } from './heap-check.js';

interface JournalLine {
  /** Absent in format 1. */
  format?: number;
  /** How later lines refer to this one. A recording's id is not unique, as a replacement may keep it. */
  number: number;
  /** An earlier draft, which this line takes the place of. A line with no file only withdraws it. */
  replaces?: number;
  /** How many of that draft's frames come before this line's own. */
  keeps?: number;
  cassette?: string;
  file?: string;
  put?: StoredExchange;
  drop?: string[];
}

/** A living process compacts its journal well within this time. */
const ABANDONED_AFTER_MS = 60_000;

/** Changes that are not in the cassette files yet. Each is handed to the kernel at once, so it survives `kill -9`. */
export class Journal {
  readonly file: string;
  /** In characters. */
  size = 0;
  readonly #descriptor: number;
  readonly #drafts = new Map<string, { number: number; change: Change }>();
  #bodies = new BodyWriter();
  #lines = 0;

  constructor(folder: string) {
    this.file = path.join(folder, `${Date.now()}-${HOST}-${process.pid}-${randomBytes(4).toString('hex')}.jsonl`);
    this.#descriptor = openSync(this.file, 'ax');
  }

  draft(key: string, change: Change): void {
    this.#drafts.set(key, { number: this.#write(key, change), change });
  }

  withdraw(key: string): void {
    if (this.#drafts.has(key)) this.#write(key);
    this.#drafts.delete(key);
  }

  commit(change: Change, key = ''): void {
    if (this.#drafts.get(key)?.change !== change) this.#write(key, change);
    this.#drafts.delete(key);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #write(key: string, change?: Change): number {
    const number = ++this.#lines;
    const draft = this.#drafts.get(key);
    const put = change?.put && toStored(change.put, this.#bodies, number, plainFrames(change.put.reply));
    // A socket's reply is drafted again each time it grows.
    const keeps = sharedStart(draft?.change.put?.reply.frames ?? [], change?.put?.reply.frames ?? []);
    if (put && keeps) {
      const { ms, frames } = put.reply;
      put.reply = { ...put.reply, ms: ms.split(' ').slice(keeps).join(' '), frames: frames.slice(keeps) };
    }
    const line: JournalLine = {
      format: FORMAT,
      number,
      replaces: draft?.number,
      keeps: keeps || undefined,
      ...change,
      put,
    };
    try {
      // The leading line break ends any partial line that a failed write left.
      const text = `\n${JSON.stringify(line)}`;
      appendFileSync(this.#descriptor, text);
      this.size += text.length;
    } catch (error) {
      this.#bodies = new BodyWriter();
      throw error;
    }
    return number;
  }
}

interface JournalContents {
  changes: Change[];
  /** True if a complete line is not a valid change. */
  isDamaged: boolean;
}

/** Throws if the line is not a change that could be written to a file. */
function changeIn(line: JournalLine, bodies: BodyReader, draft?: Change): Change {
  const { number, keeps, cassette = '', file = '', drop } = line;
  const isValid = /^[^/\\\0]+\.json$/.test(file) && (drop ?? []).every((id) => typeof id === 'string');
  if (!isValid) throw new Error('it names no file');
  const exchanges = (line.put ? [line.put] : []) as unknown as Json[];
  const [stored] = checkedExchanges({
    format: line.format ?? FORMAT,
    exchanges: line.format ? exchanges : exchanges.map(migratedExchange),
  });
  const put = stored && fromStored(stored, bodies, String(number));
  if (put && keeps) {
    const before = draft?.put?.reply;
    const start = before?.times[keeps - 1];
    if (!before || start === undefined) throw new Error('it continues a draft that is not there');
    put.reply.frames = before.frames.slice(0, keeps).concat(put.reply.frames);
    put.reply.times = before.times.slice(0, keeps).concat(put.reply.times.map((time) => start + time));
  }
  return { cassette: oldFolder(cassette), file, put, drop };
}

/** A journal may be longer than a string can be. */
function* linesOf(file: string): Generator<string> {
  const bytes = ifPresent(() => readFileSync(file), Buffer.alloc(0));
  const name = shown(file);
  const advice = `Its recordings are kept. To write them to the cassettes, ${MORE_MEMORY}.`;
  for (let start = 0, end = 0; end >= 0; start = end + 1) {
    end = bytes.indexOf(10, start);
    checkHeap(name, (end < 0 ? bytes.length : end) - start, advice);
    yield bytes.toString('utf8', start, end < 0 ? undefined : end);
  }
}

export function readJournal(file: string): JournalContents {
  const bodies = new BodyReader();
  /** Each change's index in `changes`, by line number. A line that replaces a draft takes the draft's index. */
  const places = new Map<number | undefined, number>();
  const changes: (Change | undefined)[] = [];
  let isDamaged = false;
  for (const text of linesOf(file)) {
    const line = tryParse(text) as JournalLine | null | undefined;
    // A line that was cut short belongs to a reply that no client got in full.
    if (line === undefined) continue;
    try {
      if (typeof line?.number !== 'number') throw new Error('it has no number');
      const place = places.get(line.replaces) ?? changes.length;
      changes[place] = line.file === undefined ? undefined : changeIn(line, bodies, changes[place]);
      places.set(line.number, place);
    } catch {
      isDamaged = true;
    }
  }
  return { isDamaged, changes: changes.filter((change) => !!change) };
}

/** False if the journal's process may still be writing it. */
export function isAbandoned(file: string): boolean {
  const [opened, host, pid] = path.basename(file).split('-');
  // In a restarted container, we may have the same process id as the process that died.
  const isFromEarlierStart = Number(pid) === process.pid && Number(opened) < Date.now() - process.uptime() * 1000;
  if (host === HOST && (isFromEarlierStart || !isRunning(Number(pid)))) return true;
  return ifPresent(() => statSync(file).mtimeMs < Date.now() - ABANDONED_AFTER_MS, false);
}

/** Oldest first. */
export const journalsIn = (folder: string): string[] => filesIn(folder, '.jsonl').sort();
