import { existsSync } from 'node:fs';
import path from 'node:path';
import { pathFrom } from '../../core/files.js';
import { addTo } from '../../core/grouped.js';
import { Bindings } from '../../match/bindings.js';
import type { Side } from '../../match/comparison.js';
import { isNamedAfter } from '../../store/cassette/name.js';
import { CassetteIndex } from '../cassette-index.js';
import { Cursors } from '../cursors.js';
import { ONE_PASS } from '../repeats.js';
import type { RunContext } from '../run-context.js';
import type { Take } from '../take.js';
import { FormerCassette } from './former-cassette.js';
import { GoneTests, type TestFile } from './gone-tests.js';
import { KnownFolders } from './known-folders.js';

interface KnownFile {
  gone: GoneTests;
  /** By a test's own rules: the unlisted folders that have a request of each shape. */
  shapes: Map<string, Map<string, string[]>>;
}

/** How many cassettes are read for one request, so that many new tests beside many deleted ones stay quick. */
const MOST_READ = 20;

/** Finds the cassettes that a run's tests had before they were renamed. It reads nothing until a test has none. */
export class Renames {
  /** By `prefix`. */
  readonly #files = new Map<string, KnownFile>();
  #folders?: KnownFolders;

  constructor(
    private readonly run: RunContext,
    private readonly project: string,
  ) {}

  /** Lets a take that has just opened look for its former cassette, if it has none. */
  offer(take: Take): void {
    const { test, cassette, index, options } = take;
    // In a shared store, the old test may live on in another branch.
    if (!test || this.run.store.isShared || !isNamedAfter(cassette, test.title)) return;
    if ((options.mode === 'auto' || options.mode === 'replay') && index.isEmpty)
      take.former = new FormerCassette(take, (asked) => this.#find(take, asked));
  }

  /** A runner that is watching may see the test renamed later. */
  noteWritten({ index }: Take): void {
    this.#folders?.add(index.cassette);
  }

  noteFile(file: TestFile): void {
    const { store } = this.run;
    // Missing files prove nothing if the tests are elsewhere, or if other projects may share the cassette folder.
    if (!existsSync(path.join(this.project, file.file)) || pathFrom(this.project, store.dir).startsWith('..')) return;
    this.#folders ??= new KnownFolders(store.cassettes());
    this.#files.set(file.prefix, { gone: new GoneTests(file, this.project, this.#folders), shapes: new Map() });
  }

  /** The likeliest cassette of a gone test that can answer `asked`. With no request, the likeliest of all. */
  #find(take: Take, asked?: Side): string | undefined {
    const known = this.#fileOf(take.cassette);
    if (!known) return undefined;
    const unlisted = asked ? (this.#shapesOf(known, take).get(asked.print.shape) ?? []) : known.gone.unlisted;
    const answers = (index: CassetteIndex): boolean => {
      const bindings = new Bindings((placeholder) => take.redactor.reveal(placeholder) !== undefined);
      return asked ? !!new Cursors(index, bindings, ONE_PASS).first(asked) : index.entries().length > 0;
    };
    let count = 0;
    for (const folder of known.gone.formerFolders(take.cassette, unlisted)) {
      const index = this.#read(folder, take);
      if (answers(index)) return folder;
      // One that another test has moved is empty.
      if (index.entries().length && ++count === MOST_READ) break;
    }
    return undefined;
  }

  #fileOf(cassette: string): KnownFile | undefined {
    const parent = path.posix.dirname(cassette);
    return parent === cassette ? undefined : (this.#files.get(parent) ?? this.#fileOf(parent));
  }

  #shapesOf({ gone, shapes }: KnownFile, take: Take): Map<string, string[]> {
    const rules = JSON.stringify(take.options.rules ?? []);
    const known = shapes.get(rules);
    if (known) return known;
    const byShape = new Map<string, string[]>();
    for (const folder of gone.unlisted) {
      const held = this.#read(folder, take)
        .entries()
        .map(({ print }) => print.shape);
      for (const shape of new Set(held)) addTo(byShape, shape, folder);
    }
    shapes.set(rules, byShape);
    return byShape;
  }

  #read(folder: string, take: Take): CassetteIndex {
    const { store, redactor } = this.run;
    const index = new CassetteIndex(folder, store, take.index.fingerprinter, redactor);
    index.loadAll();
    store.release(folder);
    return index;
  }
}
