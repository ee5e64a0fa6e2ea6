import type { RepriseError } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import { sharedStart } from '../core/shared-start.js';
import type { Fingerprint } from '../match/fingerprint.js';
import type { Fingerprinter } from '../match/fingerprinter.js';
import type { Redactor } from '../redact/redactor.js';
import type { Store } from '../store/store.js';
import { Entry } from './entry.js';
import { ShapeIndex } from './shape-index.js';
import { Trust } from './trust.js';

interface Loaded {
  recordings: readonly Redacted<Recording>[];
  entries: Entry[];
  checkedAt: number;
}

/** A test's own cassette has about this many files at most. Reading them all is quicker than working out a name. */
const FEW_FILES = 8;
const NONE: readonly Entry[] = [];

/** The recordings of one cassette. Files are read when first needed, and again when they change. */
export class CassetteIndex {
  readonly #files = new Map<string, Loaded>();
  /** The files whose entries are not in `#shapes` yet. */
  readonly #unscanned = new Set<Loaded>();
  readonly #shapes = new ShapeIndex();
  readonly #damage = new Map<string, RepriseError>();
  readonly #trust = new Trust();
  #all?: readonly Entry[];
  #isSmall?: boolean;
  /** What `isEmpty` saw, which saves `isSmall` a listing. */
  #listed?: string[];
  /** How many takes have it open. */
  users = 0;
  /** The folder that is read. It is another than `cassette` only while a renamed test replays its former one. */
  source: string;

  constructor(
    readonly cassette: string,
    private readonly store: Store,
    readonly fingerprinter: Fingerprinter,
    private readonly redactor: Redactor,
  ) {
    this.source = cassette;
  }

  get isEmpty(): boolean {
    this.#listed = this.store.files(this.cassette);
    return !this.#listed.length;
  }

  /** The entries that have been read, by fingerprint. This scans those that are new, for which `asked` saves work. */
  shapes(asked: Fingerprint): ShapeIndex {
    for (const { entries } of this.#unscanned) {
      for (const entry of entries) entry.scan(asked);
      for (const entry of entries) this.#shapes.add(entry);
    }
    if (this.#unscanned.size) this.#unscanned.clear();
    return this.#shapes;
  }

  /** True if it has so few files that all are read, which the first use of this does. */
  get isSmall(): boolean {
    if (this.#isSmall === undefined) {
      const files = this.#listed ?? this.store.files(this.source);
      this.#isSmall = files.length <= FEW_FILES;
      if (this.#isSmall) for (const file of files) this.load(file);
    }
    return this.#isSmall;
  }

  /** The entries among which a request's recording is likely to be. `fileName` gives the name of its file. */
  likely(fileName: () => string | undefined): readonly Entry[] {
    if (this.isSmall && this.#files.size <= FEW_FILES) return this.entries();
    const file = fileName();
    return file ? (this.#files.get(file)?.entries ?? this.entriesOf(file)) : NONE;
  }

  exact(print: Fingerprint): readonly Entry[] {
    return this.shapes(print).exact(print);
  }

  alike(print: Fingerprint): readonly Entry[] {
    return this.shapes(print).alike(print);
  }

  /** The same list until anything changes. */
  entries(): readonly Entry[] {
    this.#all ??= [...this.#files.values()].flatMap((file) => file.entries);
    return this.#all;
  }

  /** The entries of one file, in its order, as it is now. */
  entriesOf(file: string, asked?: Fingerprint): readonly Entry[] {
    this.load(file, asked);
    if (asked) this.shapes(asked);
    return this.#files.get(file)?.entries ?? NONE;
  }

  damage(file: string): RepriseError | undefined {
    return this.#damage.get(file);
  }

  allDamage(): RepriseError[] {
    return [...this.#damage.values()];
  }

  /** Makes the next use of each file look at the disk. */
  distrust(): void {
    this.#trust.end(performance.now());
  }

  /** False if the entry's file has changed, in which case it has been read again. */
  isCurrent({ file }: Entry): boolean {
    return this.#trust.holdsForFile(this.#files.get(file)?.checkedAt ?? 0, performance.now()) || !this.load(file);
  }

  /** Brings one file up to date. Returns whether anything changed. `asked` is the request that it is read for. */
  load(file: string, asked?: Fingerprint): boolean {
    const { recordings: after, damage } = this.store.read(this.source, file);
    const loaded = this.#files.get(file) ?? { recordings: [], entries: [], checkedAt: 0 };
    const before = loaded.recordings;
    this.#files.set(file, Object.assign(loaded, { recordings: after, checkedAt: performance.now() }));
    if (damage) this.#damage.set(file, damage);
    else this.#damage.delete(file);
    if (before === after || (!before.length && !after.length)) return false;
    this.#all = undefined;
    if (before.length && !this.#unscanned.has(loaded)) this.#update(file, loaded.entries, before, after, asked);
    else {
      const known = new Map(loaded.entries.map((entry) => [entry.recording, entry]));
      loaded.entries = after.map((recording) => known.get(recording) ?? this.#entry(file, recording));
      this.#unscanned.add(loaded);
    }
    return true;
  }

  /** Brings the scanned `entries` of a file in line with it. Each save changes a file, so the usual changes are quick. */
  #update(
    file: string,
    entries: Entry[],
    before: readonly Redacted<Recording>[],
    after: readonly Redacted<Recording>[],
    asked?: Fingerprint,
  ): void {
    const at = sharedStart(before, after);
    const [old, changed] = [entries[at], after[at]];
    const scanned = (recording: Redacted<Recording>, similar = asked): Entry => {
      const entry = this.#entry(file, recording);
      entry.scan(similar);
      return entry;
    };
    const isRestFrom = (from: number): boolean =>
      after.length - at - 1 === before.length - from &&
      before.slice(from).every((each, i) => each === after[at + 1 + i]);
    // A slow reply goes before the few that overtook it.
    if (changed && isRestFrom(at)) {
      const entry = scanned(changed);
      this.#shapes.add(entry, entries.slice(at));
      return void entries.splice(at, 0, entry);
    }
    // Recording again replaces a file's recordings one by one.
    const replacement = old && changed && isRestFrom(at + 1) && scanned(changed, old.print);
    if (replacement && this.#shapes.replace(old, replacement)) return void entries.splice(at, 1, replacement);
    const removed = entries.splice(old ? 0 : at);
    this.#shapes.remove(removed);
    const known = new Map(removed.map((entry) => [entry.recording, entry]));
    for (const recording of after.slice(entries.length)) {
      const entry = known.get(recording) ?? scanned(recording);
      entries.push(entry);
      this.#shapes.add(entry);
    }
  }

  /** Brings every file up to date, but spends no more than a small share of the time on looking. */
  loadAll(mayGoLive = false): boolean {
    if (this.#trust.holdsForListing(mayGoLive, performance.now())) return false;
    let hasChanged = false;
    const names = new Set(this.store.files(this.source));
    for (const [name, { entries }] of this.#files) {
      if (entries.length || this.#damage.has(name)) names.add(name);
      else if (!names.has(name)) this.#forget(name);
    }
    for (const name of names) hasChanged = this.load(name) || hasChanged;
    this.#trust.noteListing(names.size, hasChanged, performance.now());
    return hasChanged;
  }

  /** Each new miss looks for a file of another name, and a long-lived proxy must not keep them all. */
  #forget(file: string): void {
    this.#files.delete(file);
    this.store.release(this.source, file);
  }

  #entry(file: string, recording: Redacted<Recording>): Entry {
    return new Entry(this.source, file, recording, this.fingerprinter, this.redactor);
  }
}
