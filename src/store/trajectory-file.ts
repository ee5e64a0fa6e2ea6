import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fsync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { RepriseError, systemCode } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import { ifPresent, makeFolder, shown, stampOf } from '../core/files.js';
import { retryRename } from '../core/rename-retry.js';
import { FORMAT, MergeConflict, parseFile, trajectoryPieces } from './cassette/format.js';
import { type Change, RecordingList } from './change.js';
import { damageAt } from './damage.js';
import { checkHeap } from './heap-check.js';

const synced = promisify(fsync);
const CHARACTERS_PER_WRITE = 1 << 18;

/** Only the fsync is asynchronous. The other calls take less time than handing them to a thread would. */
async function writeSynced(file: string, pieces: Iterable<string>): Promise<Stats> {
  const descriptor = openSync(file, 'w');
  try {
    let text = '';
    for (const piece of pieces) {
      text += piece;
      if (text.length < CHARACTERS_PER_WRITE) continue;
      writeFileSync(descriptor, text);
      text = '';
    }
    writeFileSync(descriptor, text);
    await synced(descriptor);
  } finally {
    closeSync(descriptor);
  }
  return statSync(file);
}

/** One trajectory: what its file holds, with the changes that are still in a journal on top. */
export class TrajectoryFile {
  damage?: RepriseError;
  /** Changes that this process has yet to write to the file. */
  pending: Change[] = [];
  /** Changes from another process's journal. Reads include them, but this process never writes them. */
  borrowed: Change[] = [];
  /** Of the file, in bytes. */
  size = 0;
  /** The format that the file had when it was read. */
  format = FORMAT;
  /** True if it has merge-conflict markers. */
  hasConflict = false;
  #replacesConflict = false;
  #stamp?: string;
  #list = new RecordingList();

  constructor(readonly location: string) {}

  /** A new list whenever anything changes. */
  get recordings(): readonly Redacted<Recording>[] {
    return this.#list.all;
  }

  /** Reads the file again if it has changed on disk. */
  refresh(): this {
    const stats = this.#stats();
    const stamp = stampOf(stats);
    if (stamp === this.#stamp) return this;
    if (stats) checkHeap(this.location, stats.size);
    // A file that has been written since holds the other process's changes, or later ones.
    if (this.#stamp !== undefined) this.borrowed = [];
    this.#setStats(stats);
    [this.damage, this.hasConflict] = [undefined, false];
    let stored: Redacted<Recording>[] = [];
    try {
      if (stamp) ({ recordings: stored, format: this.format } = parseFile(readFileSync(this.location)));
    } catch (error) {
      this.#noteFault(error);
    }
    this.#list = new RecordingList(stored);
    for (const change of [...this.borrowed, ...this.pending]) this.#list.apply(change);
    return this;
  }

  #noteFault(error: unknown): void {
    if (error instanceof RepriseError) {
      // Too little memory is no damage, and the next read may have more.
      this.#stamp = undefined;
      throw error;
    }
    this.hasConflict = error instanceof MergeConflict;
    if (this.hasConflict && this.#replacesConflict) return;
    const remedy = this.hasConflict
      ? 'Take one side whole, or replace it with --mode record.'
      : 'Mend it or restore it from git, or delete it and record again.';
    this.damage = damageAt(shown(this.location), error, remedy);
  }

  /** From now on, merge-conflict markers make the file read as empty, so that a change replaces it. */
  replaceConflict(): void {
    this.#replacesConflict = true;
    if (this.hasConflict) this.damage = undefined;
  }

  change(change: Change): void {
    this.pending.push(change);
    this.#list.apply(change);
  }

  /**
   * Replaces the file atomically, through a temp file in `work`. The caller holds the lock, and has called `refresh`
   * since taking it. Returns false if the file has changed nonetheless, as by an editor or git.
   */
  async write(work: string): Promise<boolean> {
    const written = this.pending.length;
    if (this.recordings.length) {
      const [recordings, stamp, folder] = [this.recordings, this.#stamp, path.dirname(this.location)];
      const scratch = path.join(work, `${randomUUID()}.tmp`);
      const isDone = await this.#replace(recordings, scratch, stamp).catch((error) => {
        if (systemCode(error) !== 'EXDEV') throw error;
        // The cassette is a mount or a link of its own, and a rename cannot cross file systems.
        return this.#replace(recordings, path.join(folder, `.${path.basename(this.location)}.tmp`), stamp);
      });
      if (!isDone) return false;
    } else {
      rmSync(this.location, { force: true });
      this.#setStats(undefined);
    }
    this.pending = this.pending.slice(written);
    this.hasConflict = false;
    return true;
  }

  async #replace(recordings: readonly Redacted<Recording>[], scratch: string, stamp?: string): Promise<boolean> {
    let isMoved = false;
    try {
      const stats = await writeSynced(scratch, trajectoryPieces(recordings));
      await retryRename(() => {
        // Whoever held the file may have been writing it.
        if (stampOf(this.#stats()) !== stamp) return;
        if (!stamp) makeFolder(path.dirname(this.location));
        renameSync(scratch, this.location);
        isMoved = true;
        this.#setStats(stats);
      });
      return isMoved;
    } finally {
      if (!isMoved) rmSync(scratch, { force: true });
    }
  }

  #stats(): Stats | undefined {
    return ifPresent(() => statSync(this.location, { throwIfNoEntry: false }), undefined);
  }

  #setStats(stats?: Stats): void {
    this.#stamp = stampOf(stats);
    this.size = stats?.size ?? 0;
  }
}
