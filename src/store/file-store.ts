import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, RepriseError } from '../core/error.js';
import { ifPresent, shown } from '../core/files.js';
import { lazy } from '../core/lazy.js';
import type { Log } from '../core/log.js';
import { plural } from '../core/text.js';
import type { Change } from './change.js';
import { isAbandoned, Journal, journalsIn, readJournal } from './journal.js';
import type { Store } from './store.js';
import { TrajectoryFile } from './trajectory-file.js';

const lockfile = lazy<typeof import('proper-lockfile')>('proper-lockfile');

export const WORK_FOLDER = '.journal';
const IDLE_MS = 500;
const LONGEST_WAIT_MS = 10_000;
const WRITES_AT_ONCE = 8;
const LOCK = { stale: 5000, retries: { retries: 1200, factor: 1.5, minTimeout: 5, maxTimeout: 100 } };

/** Cassettes as folders of JSON files. A change goes to a journal at once, and into its file when things are quiet. */
export class FileStore implements Store {
  readonly isShared = false;
  readonly dir: string;
  readonly #work: string;
  readonly #cassettes = new Map<string, Map<string, TrajectoryFile>>();
  readonly #dirty = new Set<TrajectoryFile>();
  readonly #drafts = new Map<string, Change>();
  #journal?: Journal;
  /** Journals to delete once everything in them is in the files. */
  #spent: string[] = [];
  #folding: Promise<void> = Promise.resolve();
  #timer?: NodeJS.Timeout;
  #oldestChange = 0;

  /** With `mayWrite`, journals that a dead process left are folded in; without, they are only read. */
  constructor(
    dir: string,
    private readonly mayWrite: boolean,
    private readonly log?: Log,
  ) {
    this.dir = path.resolve(dir);
    this.#work = path.join(this.dir, WORK_FOLDER);
    this.#adopt();
    for (const file of this.#othersJournals()) {
      const changes = this.#changesIn(file);
      for (const change of changes) this.#open(change.cassette, change.file).borrowed.push(change);
      if (!changes.length || !isAbandoned(file)) continue;
      const advice =
        'They replay here, but git ignores them. Start once with --mode auto to write them to the cassettes.';
      log?.warn({}, `${shown(file)} holds ${plural(changes.length, 'recording')} from an interrupted run. ${advice}`);
    }
  }

  /** Each read looks at the disk. */
  async sync(): Promise<void> {}

  cassettes(): string[] {
    const inside = (folder: string): string[] =>
      ifPresent(() => readdirSync(path.join(this.dir, folder), { withFileTypes: true }), [])
        .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
        .flatMap((entry) => {
          const name = path.posix.join(folder, entry.name);
          // A link may be a cassette, but is not searched for more: it could lead in a circle.
          return entry.isDirectory() ? [name, ...inside(name)] : [name];
        });
    return [...new Set([...inside(''), ...this.#cassettes.keys()])].filter((name) => this.files(name).length).sort();
  }

  files(cassette: string): string[] {
    const names = ifPresent(() => readdirSync(path.join(this.dir, cassette), { withFileTypes: true }), [])
      .filter((entry) => entry.name.endsWith('.json') && !entry.name.startsWith('.') && !entry.isDirectory())
      .map((entry) => entry.name);
    for (const [name, file] of this.#cassettes.get(cassette) ?? []) {
      if (file.pending.length || file.borrowed.length) names.push(name);
    }
    return [...new Set(names)].sort();
  }

  read(cassette: string, file: string): TrajectoryFile {
    return this.#open(cassette, file).refresh();
  }

  release(cassette: string, only?: string): void {
    const files = this.#cassettes.get(cassette);
    for (const name of only ? [only] : (files?.keys() ?? [])) {
      const file = files?.get(name);
      if (!file?.pending.length && !file?.borrowed.length) files?.delete(name);
    }
    if (!files?.size) this.#cassettes.delete(cassette);
  }

  draft(key: string, change: Change): void {
    this.#note(key, change);
    this.#drafts.set(key, change);
  }

  withdraw(key: string): void {
    if (this.#drafts.delete(key)) this.#note(key);
  }

  commit(change: Change, key: string = randomUUID()): void {
    if (this.#drafts.get(key)?.put !== change.put || !change.put) this.#note(key, change);
    this.#drafts.delete(key);
    this.#apply(change);
    this.#schedule();
  }

  /** Writes every change so far into its file. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#oldestChange = 0;
    const fold = (): Promise<void> =>
      this.#fold().catch((error) => {
        throw this.#failure(error, `The recordings are kept in ${shown(this.#work)} for the next start.`);
      });
    this.#folding = this.#folding.then(fold, fold);
    return this.#folding;
  }

  #othersJournals(): string[] {
    return journalsIn(this.#work).filter((file) => file !== this.#journal?.file && !this.#spent.includes(file));
  }

  #changesIn(journal: string): Change[] {
    const { changes, isDamaged } = readJournal(journal);
    if (isDamaged) this.log?.warn({}, `${shown(journal)} is damaged. What it lost has to be recorded again.`);
    return changes;
  }

  /** Takes over the journals of processes that have died, before this one started or since. */
  #adopt(): void {
    for (const file of this.mayWrite ? this.#othersJournals().filter(isAbandoned) : []) {
      for (const change of this.#changesIn(file)) this.#apply(change);
      this.#spent.push(file);
    }
  }

  #makeWorkFolder(): void {
    mkdirSync(this.#work, { recursive: true });
    // Another user's process may own it, as a container's does.
    const ignore = path.join(this.#work, '.gitignore');
    if (!existsSync(ignore)) writeFileSync(ignore, '*\n');
  }

  #open(cassette: string, name: string): TrajectoryFile {
    const files = this.#cassettes.get(cassette) ?? new Map<string, TrajectoryFile>();
    const file = files.get(name) ?? new TrajectoryFile(path.join(this.dir, cassette, name));
    this.#cassettes.set(cassette, files.set(name, file));
    return file;
  }

  #apply(change: Change): void {
    const file = this.read(change.cassette, change.file);
    file.change(change);
    this.#dirty.add(file);
  }

  #note(key: string, change?: Change): void {
    try {
      if (!this.#journal) {
        this.#makeWorkFolder();
        this.#journal = new Journal(this.#work);
      }
      this.#journal.write(key, change);
    } catch (error) {
      throw this.#failure(error, 'Make the folder writable, or choose another with --dir.');
    }
    this.#schedule();
  }

  #failure(error: unknown, advice: string): RepriseError {
    return new RepriseError('save_failed', `Cannot save to ${shown(this.dir)}: ${messageOf(error)}. ${advice}`);
  }

  #schedule(): void {
    this.#oldestChange ||= Date.now();
    if (Date.now() - this.#oldestChange > LONGEST_WAIT_MS) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush().catch((error) => this.log?.error({}, error.message)), IDLE_MS).unref();
  }

  async #fold(): Promise<void> {
    if (this.#journal) {
      this.#journal.close();
      this.#spent.push(this.#journal.file);
      this.#journal = undefined;
      for (const [key, change] of this.#drafts) this.#note(key, change);
    }
    this.#adopt();
    const spent = [...this.#spent];
    if (this.#dirty.size) {
      this.#makeWorkFolder();
      const onCompromised = (error: Error): void =>
        this.log?.warn({}, `Lost the lock on the cassettes: ${error.message}`);
      const unlock = await lockfile().lock(this.#work, {
        ...LOCK,
        lockfilePath: path.join(this.#work, 'lock'),
        onCompromised,
      });
      const files = [...this.#dirty];
      const queue = files.values();
      // A file that cannot be written does not keep the others from it.
      const faults: unknown[] = [];
      const writers = Array.from({ length: WRITES_AT_ONCE }, async (_, writer) => {
        const scratch = path.join(this.#work, `${process.pid}-${writer}.tmp`);
        for (const file of queue) await this.#write(file, scratch).catch((error) => faults.push(error));
      });
      await Promise.all(writers);
      // Only an empty folder goes, and only now, when no file is on its way into it.
      for (const file of files) if (!file.recordings.length) await rmdir(path.dirname(file.location)).catch(() => {});
      await this.#sweep().catch((error) => faults.push(error));
      await unlock();
      if (faults.length) throw faults[0];
    }
    await Promise.all(spent.map((file) => rm(file, { force: true })));
    this.#spent = this.#spent.filter((file) => !spent.includes(file));
  }

  /** Deletes the scratch files of a process that was killed while writing. The caller holds the lock. */
  async #sweep(): Promise<void> {
    const scraps = (await readdir(this.#work)).filter((name) => name.endsWith('.tmp'));
    await Promise.all(scraps.map((name) => rm(path.join(this.#work, name), { force: true })));
  }

  async #write(file: TrajectoryFile, scratch: string): Promise<void> {
    if (file.refresh().damage) {
      // It was damaged after we had read it. It stays as it is, and the new recordings go beside it.
      const moved = file.pending.splice(0).map((change) => ({ ...change, file: `more-${change.file}` }));
      for (const change of moved) this.#apply(change);
      if (moved[0]) await this.#write(this.#open(moved[0].cassette, moved[0].file), scratch);
    } else if (file.pending.length) await file.write(scratch);
    if (!file.pending.length) this.#dirty.delete(file);
  }
}
