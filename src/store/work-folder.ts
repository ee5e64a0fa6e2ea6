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
  /** Changes that no journal could take, so that they are only in memory. */
  readonly unsafe = new WeakSet<Change>();
  readonly #drafts = new Map<string, Change>();
  /** Journals to delete once everything in them is in the files. */
  readonly #spent = new Set<string>();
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
    this.#note((journal) => journal.draft(key, change));
  }

  withdraw(key: string): void {
    if (this.#drafts.delete(key)) this.#note((journal) => journal.withdraw(key));
  }

  commit(change: Change, key = ''): void {
    this.#drafts.delete(key);
    if (!this.#note((journal) => journal.commit(change, key))) this.unsafe.add(change);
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
    // All are read before any counts as spent, as one that does not fit keeps the others from being applied too.
    const read = this.#others().map((file) => ({
      file,
      changes: isAbandoned(file) ? this.#changesIn(file) : undefined,
    }));
    for (const { file, changes } of read) if (changes) this.#spent.add(file);
    return read.flatMap(({ changes }) => changes ?? []);
  }

  /** Sends later changes to a new journal. */
  rotate(): void {
    if (!this.#journal) return;
    this.#journal.close();
    this.#spent.add(this.#journal.file);
    this.#journal = undefined;
    for (const [key, change] of this.#drafts) this.draft(key, change);
  }

  /** Oldest first, as a journal that outlived a later one would undo its changes. */
  deleteSpent(): void {
    for (const file of [...this.#spent].sort()) rmSync(file, { force: true });
    this.#spent.clear();
  }

  #others(): string[] {
    const files = this.#reading(this.location, () => journalsIn(this.location)) ?? [];
    return files.filter((file) => file !== this.#journal?.file && !this.#spent.has(file));
  }

  #changesIn(file: string): Change[] | undefined {
    const leftover = this.#reading(file, () => readJournal(file));
    if (leftover?.isDamaged) this.log?.warn({}, `${shown(file)} is damaged. What it lost has to be recorded again.`);
    return leftover?.changes;
  }

  /** Another user's journals must not keep the cassettes from replaying. */
  #reading<T>(file: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      // To pass over a sound journal would let its changes undo later ones when it is compacted.
      if (error instanceof RepriseError && error.code === 'overloaded') throw error;
      this.log?.warn({}, `${shown(file)} cannot be read, and is passed over: ${messageOf(error)}.`);
      return undefined;
    }
  }

  /** A failure is not reported here: the change may yet reach its file, and if not, that fails the run. */
  #note(write: (journal: Journal) => void): boolean {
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
