import { rmSync } from 'node:fs';
import { messageOf, RepriseError } from '../core/error.js';
import { makeIgnoredFolder, shown } from '../core/files.js';
import type { Log } from '../core/log.js';
import { plural } from '../core/text.js';
import type { Change } from './change.js';
import { isAbandoned, Journal, journalsIn, readJournal } from './journal.js';

export const WORK_FOLDER = '.journal';

/** The journals of one cassette folder: the one that this process writes, and those of others. */
export class WorkFolder {
  /** Changes that could not be written to a journal, and so are only in memory. */
  readonly unjournaled = new WeakSet<Change>();
  readonly #drafts = new Map<string, Change>();
  /** Journals to delete once everything in them is in the files. */
  readonly #toDelete = new Set<string>();
  #journal?: Journal;

  constructor(
    readonly location: string,
    private readonly log?: Log,
  ) {}

  get journalSize(): number {
    return this.#journal?.size ?? 0;
  }

  draft(key: string, change: Change): void {
    this.#drafts.set(key, change);
    this.#append((journal) => journal.draft(key, change));
  }

  withdraw(key: string): void {
    if (this.#drafts.delete(key)) this.#append((journal) => journal.withdraw(key));
  }

  commit(change: Change, key = ''): void {
    this.#drafts.delete(key);
    if (!this.#append((journal) => journal.commit(change, key))) this.unjournaled.add(change);
  }

  /** Reads the journals of other processes without taking them over. */
  borrow(): Change[] {
    return this.#others().flatMap((file) => {
      const changes = this.#changesIn(file) ?? [];
      const advice =
        'They replay here, but git ignores them. Start once with --mode auto to write them to the cassettes.';
      const count = plural(changes.length, 'recording');
      if (changes.length && isAbandoned(file))
        this.log?.warn({}, `${shown(file)} holds ${count} from an interrupted run. ${advice}`);
      return changes;
    });
  }

  /** Takes over the journals of processes that have died, before this one started or since. */
  adopt(): Change[] {
    // Read all before marking any for deletion: if one is too large for memory, this throws and none is applied.
    const read = this.#others().map((file) => ({
      file,
      changes: isAbandoned(file) ? this.#changesIn(file) : undefined,
    }));
    for (const { file, changes } of read) if (changes) this.#toDelete.add(file);
    return read.flatMap(({ changes }) => changes ?? []);
  }

  /** Sends later changes to a new journal. */
  rotate(): void {
    if (!this.#journal) return;
    this.#journal.close();
    this.#toDelete.add(this.#journal.file);
    this.#journal = undefined;
    for (const [key, change] of this.#drafts) this.draft(key, change);
  }

  /** Oldest first, as a journal that outlived a later one would undo its changes. */
  deleteCompacted(): void {
    for (const file of [...this.#toDelete].sort()) rmSync(file, { force: true });
    this.#toDelete.clear();
  }

  #others(): string[] {
    const files = this.#tryRead(this.location, () => journalsIn(this.location)) ?? [];
    return files.filter((file) => file !== this.#journal?.file && !this.#toDelete.has(file));
  }

  #changesIn(file: string): Change[] | undefined {
    const contents = this.#tryRead(file, () => readJournal(file));
    if (contents?.isDamaged) this.log?.warn({}, `${shown(file)} is damaged. What it lost has to be recorded again.`);
    return contents?.changes;
  }

  /** Another user's journals must not keep the cassettes from replaying. */
  #tryRead<T>(file: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      // A valid journal must not be skipped: when it is compacted later, its changes would undo newer ones.
      if (error instanceof RepriseError && error.code === 'overloaded') throw error;
      this.log?.warn({}, `${shown(file)} cannot be read, and is passed over: ${messageOf(error)}.`);
      return undefined;
    }
  }

  /** A failure is not reported here: the change may yet reach its file, and if not, that fails the run. */
  #append(write: (journal: Journal) => void): boolean {
    try {
      if (!this.#journal) {
        makeIgnoredFolder(this.location);
        this.#journal = new Journal(this.location);
      }
      write(this.#journal);
      return true;
    } catch {
      return false;
    }
  }
}
