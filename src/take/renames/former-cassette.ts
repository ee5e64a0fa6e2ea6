import path from 'node:path';
import type { Mode, Recording, World } from '../../core/exchange.js';
import { shown } from '../../core/files.js';
import { MODE_TABLE } from '../../core/mode-table.js';
import { sumOf } from '../../core/sum.js';
import type { Side } from '../../match/comparison.js';
import { keepSupport } from '../../trajectory/support.js';
import type { CassetteIndex } from '../cassette-index.js';
import type { Cursors } from '../cursors.js';
import type { Recorder } from '../recorder.js';
import type { RunContext } from '../run-context.js';
import type { Renamed, Tally } from '../tally.js';

/** What a former cassette needs of its take. */
interface NewTake {
  cassette: string;
  modes: Mode[];
  result?: string;
  run: RunContext;
  index: CassetteIndex;
  cursors: Cursors;
  recorder: Recorder;
  tally: Tally;
}

/** The ids of recordings, by file. */
type Ids = Map<string, string[]>;

const countOf = (ids: Ids): number => sumOf([...ids.values()], ({ length }) => length);

/**
 * For a test with no cassette: the one that it had under another name. A take that may not write reads it where it is.
 * Any other works on a copy, so the old folder stays whole until the test has shown that it needs all of it.
 */
export class FormerCassette {
  #folder?: string;
  readonly #copied: Ids = new Map();
  #isDamaged = false;

  constructor(
    private readonly take: NewTake,
    /** The folder of a gone test that can answer the request. With no request, the likeliest of all. */
    private readonly find: (asked?: Side) => string | undefined,
  ) {}

  get hasCopied(): boolean {
    return this.#copied.size > 0;
  }

  get #mayWrite(): boolean {
    return this.take.modes.some((mode) => MODE_TABLE[mode].saves);
  }

  /** Gives the take the first cassette that can answer one of its requests, unless it has begun one of its own. */
  look(asked: Side): void {
    const { index, run } = this.take;
    if (this.#folder || index.entries().length) return;
    this.#folder = this.find(asked);
    if (!this.#folder) return;
    if (this.#mayWrite) this.#copy(this.#folder);
    else index.source = this.#folder;
    run.store.release(this.#folder);
    index.distrust();
    index.loadAll();
  }

  /** For a test that sets its fake clock before it sends a request: when its likeliest cassette was recorded. */
  likelyWorlds(): World[] {
    const { store } = this.take.run;
    const folder = this.find();
    if (!folder) return [];
    const worlds = store.files(folder).flatMap((file) => store.read(folder, file).recordings.map(({ world }) => world));
    store.release(folder);
    return worlds;
  }

  /** The take has closed. Finishes the move, or keeps only what the test needs, and tells the report. */
  settle(): void {
    const { cassette, index, run, tally } = this.take;
    if (!this.#folder) return;
    const outcome = this.#mayWrite ? this.#keepNeeded(this.#folder) : 'read';
    const [from, to] = [this.#folder, index.cassette].map((folder) => shown(path.join(run.store.dir, folder)));
    tally.renamed.set(cassette, { cassette, from: from as string, to: to as string, outcome });
  }

  #copy(folder: string): void {
    const { index, run } = this.take;
    for (const file of run.store.files(folder)) {
      const { recordings, damage } = run.store.read(folder, file);
      this.#isDamaged ||= !!damage;
      this.#copied.set(
        file,
        recordings.map(({ id }) => id),
      );
      for (const put of recordings) run.store.commit({ cassette: index.cassette, file, put });
    }
  }

  #keepNeeded(folder: string): Renamed['outcome'] {
    const { index, recorder, result, tally } = this.take;
    const unneeded: Ids = new Map([...this.#copied].map(([file, ids]) => [file, this.#unneeded(file, ids)]));
    if (countOf(unneeded) && (result !== 'passed' || tally.counts.missed)) {
      // The test may have stopped early. New recordings may depend on the copy; without any, the next run looks again.
      if (recorder.hasWritten) return 'copied';
      this.#undoCopy(folder);
      return 'read';
    }
    this.#drop(index.cassette, unneeded);
    if (countOf(unneeded) || this.#isDamaged || this.#hasReplaced()) return 'copied';
    this.#drop(folder, this.#copied);
    return 'moved';
  }

  /** The originals then count as used, or `prune` would delete those of a test that is expected to fail. */
  #undoCopy(folder: string): void {
    const { index, cursors } = this.take;
    for (const { key } of index.entries()) {
      const uses = cursors.uses.get(key);
      if (uses && cursors.uses.delete(key)) cursors.uses.set(folder + key.slice(index.cassette.length), uses);
    }
    this.#drop(index.cassette, this.#copied);
  }

  #unneeded(file: string, ids: string[]): string[] {
    const { index, cursors } = this.take;
    const entries = index.entriesOf(file);
    const recordings: Recording[] = entries.map(({ recording }) => recording);
    const needed = cursors.usedAmong(entries);
    keepSupport(recordings, needed);
    const copied = new Set(ids);
    return recordings.flatMap((each) => (copied.has(each.id) && !needed.has(each) ? each.id : []));
  }

  /** True if a live call has taken the place of a copied recording, whose original is then the only one. */
  #hasReplaced(): boolean {
    const { index, recorder } = this.take;
    return [...this.#copied].some(([file, ids]) => {
      const present = new Set(index.entriesOf(file).map(({ recording }) => recording.id));
      return ids.some((id) => !present.has(id) || recorder.own.has(id));
    });
  }

  #drop(cassette: string, ids: Ids): void {
    for (const [file, drop] of ids) if (drop.length) this.take.run.store.commit({ cassette, file, drop });
  }
}
