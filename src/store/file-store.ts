import { readdirSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { atOnce } from '../core/at-once.js';
import { messageOf, RepriseError } from '../core/error.js';
import { filesIn, hasNoRoom, ifPresent, makeIgnoredFolder, shown } from '../core/files.js';
import type { Log } from '../core/log.js';
import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import { NOISE_FILE } from './cassette/name.js';
import type { Change } from './change.js';
import { CompactionTimer } from './compaction-timer.js';
import { toFallbackFile } from './damage.js';
import { withLock } from './lock.js';
import type { Store } from './store.js';
import { TrajectoryFile } from './trajectory-file.js';
import { WORK_FOLDER, WorkFolder } from './work-folder.js';

const WRITES_AT_ONCE = 32;

/** Cassettes as folders of JSON files. A change goes to a journal at once, and into its file when things are quiet. */
export class FileStore implements Store {
  readonly isShared = false;
  readonly dir: string;
  readonly #work: WorkFolder;
  readonly #cassettes = new Map<string, Map<string, TrajectoryFile>>();
  readonly #replacesConflicts = new Set<string>();
  readonly #dirty = new Set<TrajectoryFile>();
  readonly #timer = new CompactionTimer(
    () => this.#compactionCost(),
    () => this.#dirty.size,
    () => void this.#compactInBackground(),
  );
  #compaction: Promise<void> = Promise.resolve();
  #isFailing = false;

  /** With `mayWrite`, journals that a dead process left are compacted; without, they are only read. */
  constructor(
    dir: string,
    private readonly mayWrite: boolean,
    private readonly log?: Log,
  ) {
    this.dir = path.resolve(dir);
    this.#work = new WorkFolder(path.join(this.dir, WORK_FOLDER), log);
    this.#adopt();
    for (const change of this.#work.borrow()) this.#open(change.cassette, change.file).borrowed.push(change);
  }

  /** Nothing to do, as each read checks the disk. */
  async sync(): Promise<void> {}

  cassettes(): string[] {
    const inside = (folder: string): string[] =>
      ifPresent(() => readdirSync(path.join(this.dir, folder), { withFileTypes: true }), [])
        .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
        .flatMap((entry) => {
          const name = path.posix.join(folder, entry.name);
          // A symlink may be a cassette, but is not searched for more, as it could form a cycle.
          return entry.isDirectory() ? [name, ...inside(name)] : [name];
        });
    return [...new Set([...inside(''), ...this.#cassettes.keys()])].filter((name) => this.files(name).length).sort();
  }

  files(cassette: string): string[] {
    const names = ifPresent(() => readdirSync(path.join(this.dir, cassette), { withFileTypes: true }), [])
      .filter((entry) => entry.name.endsWith('.json') && !entry.name.startsWith('.') && !entry.isDirectory())
      .map((entry) => entry.name)
      .filter((name) => name !== NOISE_FILE);
    for (const [name, file] of this.#cassettes.get(cassette) ?? []) {
      if (file.pending.length || file.borrowed.length) names.push(name);
    }
    return [...new Set(names)].sort();
  }

  read(cassette: string, file: string): TrajectoryFile {
    return this.#open(cassette, file).refresh();
  }

  replaceConflicts(cassette: string): void {
    this.#replacesConflicts.add(cassette);
    for (const file of this.#cassettes.get(cassette)?.values() ?? []) file.replaceConflict();
  }

  conflicts(cassette: string): string[] {
    return [...(this.#cassettes.get(cassette) ?? [])].flatMap(([name, file]) => (file.hasConflict ? name : []));
  }

  release(cassette: string, only?: string): void {
    if (!only) this.#replacesConflicts.delete(cassette);
    const files = this.#cassettes.get(cassette);
    for (const name of only ? [only] : (files?.keys() ?? [])) {
      const file = files?.get(name);
      if (!file?.pending.length && !file?.borrowed.length) files?.delete(name);
    }
    if (!files?.size) this.#cassettes.delete(cassette);
  }

  draft(key: string, change: Change): void {
    this.#work.draft(key, change);
    this.#timer.changed();
  }

  withdraw(key: string): void {
    this.#work.withdraw(key);
    this.#timer.changed();
  }

  commit(change: Change, key?: string): void {
    this.#work.commit(change, key);
    this.#apply(change);
    this.#timer.changed();
  }

  /** Writes every change so far into its file. */
  flush(): Promise<void> {
    this.#timer.cancel();
    const compact = (): Promise<void> =>
      this.#compact().catch((error) => {
        throw this.#failure(error);
      });
    this.#compaction = this.#compaction.then(compact, compact);
    return this.#compaction;
  }

  /**
   * The bytes that a compaction would write again. A journal that has outgrown its files is worth compacting anyway.
   */
  #compactionCost(): number {
    const bytes = sumOf([...this.#dirty], ({ size }) => size);
    return Math.max(0, bytes - this.#work.journalSize / 2);
  }

  /** Retries after a failure, as someone may free disk space. */
  async #compactInBackground(): Promise<void> {
    try {
      await this.flush();
      if (this.#isFailing) this.log?.info({}, `The recordings have now been saved to ${shown(this.dir)}.`);
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing) this.log?.error({}, messageOf(error));
      this.#isFailing = true;
      this.#timer.failed();
    }
  }

  #adopt(): void {
    if (this.mayWrite) for (const change of this.#work.adopt()) this.#apply(change);
  }

  #open(cassette: string, name: string): TrajectoryFile {
    const files = this.#cassettes.get(cassette) ?? new Map<string, TrajectoryFile>();
    const file = files.get(name) ?? new TrajectoryFile(path.join(this.dir, cassette, name));
    this.#cassettes.set(cassette, files.set(name, file));
    if (this.#replacesConflicts.has(cassette)) file.replaceConflict();
    return file;
  }

  #apply(change: Change): void {
    const file = this.#open(change.cassette, change.file);
    file.change(change);
    this.#dirty.add(file);
  }

  #failure(error: unknown): RepriseError {
    const waiting = [...this.#dirty].flatMap(({ pending }) => pending).filter(({ put }) => put);
    const unjournaled = waiting.filter((change) => this.#work.unjournaled.has(change)).length;
    const kept = waiting.length - unjournaled;
    const isOverloaded = error instanceof RepriseError && error.code === 'overloaded';
    const remedy = hasNoRoom(error) ? 'Make room on the disk' : 'Make the folder writable';
    const sentences = [
      `Cannot save to ${shown(this.dir)}: ${messageOf(error).replace(/\.$/, '')}.`,
      kept &&
        `${plural(kept, 'recording is', 'recordings are')} kept in ${shown(this.#work.location)} for the next start.`,
      unjournaled &&
        `${plural(unjournaled, 'recording is', 'recordings are')} only in memory, and lost once Reprise stops.`,
      !isOverloaded && `${remedy}, or choose another with --dir.`,
    ];
    return new RepriseError('save_failed', sentences.filter(Boolean).join(' '));
  }

  async #compact(): Promise<void> {
    this.#work.rotate();
    this.#adopt();
    if (this.#dirty.size) {
      makeIgnoredFolder(this.#work.location);
      await withLock(this.#work.location, () => this.#writeAll());
    }
    this.#work.deleteCompacted();
  }

  /** A file that cannot be written does not stop the others. The caller holds the lock. */
  async #writeAll(): Promise<void> {
    // Temp files of a killed process may be all that keeps the disk full.
    for (const scratch of filesIn(this.#work.location, '.tmp')) await rm(scratch, { force: true });
    const files = [...this.#dirty];
    const faults: unknown[] = [];
    await atOnce(WRITES_AT_ONCE, files, (file) => this.#write(file).catch((error) => faults.push(error)));
    // Remove emptied folders only now, when no write into them is under way. `rmdir` leaves any other folder.
    for (const file of files) if (!file.size) await rmdir(path.dirname(file.location)).catch(() => {});
    if (faults.length) throw faults[0];
  }

  async #write(file: TrajectoryFile): Promise<void> {
    let isWritten = false;
    while (!isWritten && !file.refresh().damage && file.pending.length)
      isWritten = await file.write(this.#work.location);
    if (file.damage) {
      const moved = file.pending.splice(0).map(toFallbackFile);
      for (const change of moved) this.#apply(change);
      if (moved[0]) await this.#write(this.#open(moved[0].cassette, moved[0].file));
    }
    if (!file.pending.length) this.#dirty.delete(file);
  }
}
