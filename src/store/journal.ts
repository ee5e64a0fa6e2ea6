import { randomBytes } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { fromStored, type StoredExchange, toStored } from '../cassette/format.js';
import { cassetteFolder } from '../cassette/name.js';
import { BodyReader, BodyWriter } from '../cassette/sharing.js';
import { ifPresent } from '../core/files.js';
import { tryParse } from '../core/json.js';
import { HOST, isRunning } from '../core/processes.js';
import type { Change } from './change.js';

/** A later line with the same key takes the place of an earlier one; a line with nothing else withdraws it. */
interface Line {
  key: string;
  cassette?: string;
  file?: string;
  put?: StoredExchange;
  drop?: string[];
}

/** A living process folds its journal well within this time. */
const ABANDONED_AFTER_MS = 60_000;

/** Changes that are not in the cassette files yet. Each is handed to the kernel at once, so it survives `kill -9`. */
export class Journal {
  readonly file: string;
  readonly #descriptor: number;
  #bodies = new BodyWriter();

  constructor(folder: string) {
    this.file = path.join(folder, `${Date.now()}-${HOST}-${process.pid}-${randomBytes(4).toString('hex')}.jsonl`);
    this.#descriptor = openSync(this.file, 'ax');
  }

  write(key: string, change?: Change): void {
    const line: Line = { key, ...change, put: change?.put && toStored(change.put, this.#bodies) };
    try {
      // The leading line break ends whatever a failed write left behind.
      appendFileSync(this.#descriptor, `\n${JSON.stringify(line)}`);
    } catch (error) {
      this.#bodies = new BodyWriter();
      throw error;
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

export interface Leftover {
  changes: Change[];
  /** True if a whole line of it makes no sense. */
  isDamaged: boolean;
}

export function readJournal(file: string): Leftover {
  const bodies = new BodyReader();
  const changes = new Map<string, Change>();
  let isDamaged = false;
  for (const text of ifPresent(() => readFileSync(file, 'utf8'), '').split('\n')) {
    // A line that was cut short belongs to a reply that no client got in full.
    const { key, cassette, file: name, put, drop } = (tryParse(text) ?? {}) as Partial<Line>;
    if (!key) continue;
    try {
      if (!cassette || !name) changes.delete(key);
      else {
        const place = { cassette: cassetteFolder(cassette), file: path.basename(name) };
        changes.set(key, { ...place, put: put && fromStored(put, bodies), drop });
      }
    } catch {
      isDamaged = true;
    }
  }
  return { isDamaged, changes: [...changes.values()] };
}

/** False if the journal's process may still be writing it. */
export function isAbandoned(file: string): boolean {
  const [opened, host, pid] = path.basename(file).split('-');
  // A container that is started again gives us the process id of the one that died.
  const isOurForerunner = Number(pid) === process.pid && Number(opened) < Date.now() - process.uptime() * 1000;
  if (host === HOST && (isOurForerunner || !isRunning(Number(pid)))) return true;
  return ifPresent(() => statSync(file).mtimeMs < Date.now() - ABANDONED_AFTER_MS, false);
}

/** Oldest first. */
export const journalsIn = (folder: string): string[] =>
  ifPresent(() => readdirSync(folder), [])
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .map((name) => path.join(folder, name));
