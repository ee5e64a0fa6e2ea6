import type { RepriseError } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { sharedStart } from '../core/shared-start.js';
import type { Side } from '../match/comparison.js';
import type { Fingerprint, Fingerprinter } from '../match/fingerprint.js';
import { oddFolders } from '../match/paths.js';
import { Sieve } from '../match/sieve.js';
import type { WriteBack } from '../match/write-back.js';
import { isLabelledPlaceholder } from '../redact/labelled.js';
import type { Redactor } from '../redact/redactor.js';
import type { Store } from '../store/store.js';
import { sharingParts } from './shared-parts.js';
import { Trust } from './trust.js';

/** A recording, ready to be matched. */
export interface Entry extends Side {
  /** Stays the same when the file is read again. */
  key: string;
  cassette: string;
  file: string;
  recording: Redacted<Recording>;
  writeBack?: WriteBack;
}

interface Loaded {
  recordings: readonly Redacted<Recording>[];
  entries: Entry[];
  checkedAt: number;
}

const FEWEST_SIEVED = 16;
const NONE: readonly Entry[] = [];

/** Stays the same whichever of a request's secrets are hidden. */
const outlineOf = ({ request, pieces }: Fingerprint): string => `${request.route} ${pieces.length}`;

const hasLabelled = ({ pieces }: Fingerprint): boolean =>
  pieces.some(({ slots }) => slots.some(({ kind, value }) => kind === 'secret' && isLabelledPlaceholder(value)));

/** The recordings of one cassette by fingerprint. Files are read when first needed, and again when they change. */
export class CassetteIndex {
  readonly #files = new Map<string, Loaded>();
  readonly #byShape = new Map<string, Entry[]>();
  readonly #byExact = new Map<string, Entry[]>();
  readonly #byOutline = new Map<string, Entry[]>();
  readonly #sieves = new WeakMap<readonly Entry[], Sieve<Entry>>();
  readonly #damage = new Map<string, RepriseError>();
  readonly #trust = new Trust();
  #size = 0;
  #all?: readonly Entry[];
  /** How many takes have it open. */
  users = 0;

  constructor(
    readonly cassette: string,
    private readonly store: Store,
    readonly fingerprinter: Fingerprinter,
    private readonly redactor: Redactor,
  ) {}

  exact({ exact }: Fingerprint): readonly Entry[] {
    return this.#byExact.get(exact) ?? NONE;
  }

  alike({ shape }: Fingerprint): readonly Entry[] {
    return this.#byShape.get(shape) ?? NONE;
  }

  /** The recordings that may have a placeholder where the request shows a secret with no label. */
  mayQuote(print: Fingerprint): readonly Entry[] {
    return this.#byOutline.get(outlineOf(print)) ?? NONE;
  }

  /** Only for a shape that has many recordings. */
  sieve(print: Fingerprint): Sieve<Entry> | undefined {
    const alike = this.alike(print);
    if (alike.length < FEWEST_SIEVED) return undefined;
    if (!this.#sieves.has(alike)) this.#sieves.set(alike, new Sieve(alike));
    return this.#sieves.get(alike);
  }

  /** The same list until anything changes. */
  entries(): readonly Entry[] {
    this.#all ??= [...this.#files.values()].flatMap((file) => file.entries);
    return this.#all;
  }

  /** The entries of one file, in its order, as it is now. */
  entriesOf(file: string, asked?: Fingerprint): readonly Entry[] {
    this.load(file, asked);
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
    const { recordings: after, damage } = this.store.read(this.cassette, file);
    const loaded = this.#files.get(file) ?? { recordings: [], entries: [], checkedAt: 0 };
    const before = loaded.recordings;
    this.#files.set(file, Object.assign(loaded, { recordings: after, checkedAt: performance.now() }));
    this.#size += after.length - before.length;
    if (damage) this.#damage.set(file, damage);
    else this.#damage.delete(file);
    if (before === after || (!before.length && !after.length)) return false;
    this.#all = undefined;
    const first = sharedStart(before, after);
    const isAppended = first === before.length;
    if (!isAppended && this.#swap(loaded.entries, after, first)) return true;
    if (!isAppended && this.#insert(file, loaded.entries, after, first, asked)) return true;
    const known = isAppended ? undefined : this.#takeOut(file, loaded.entries.splice(0));
    for (const recording of after.slice(loaded.entries.length)) {
      const entry = known?.get(recording) ?? this.#entry(file, recording, asked);
      loaded.entries.push(entry);
      addTo(this.#byShape, entry.print.shape, entry);
      addTo(this.#byExact, entry.print.exact, entry);
      if (hasLabelled(entry.print)) addTo(this.#byOutline, outlineOf(entry.print), entry);
    }
    return true;
  }

  /** Removes a file's entries from the index, and gives them by recording: most will be put back. */
  #takeOut(file: string, entries: Entry[]): Map<Recording, Entry> {
    const remove = (map: Map<string, Entry[]>, hashOf: (print: Fingerprint) => string): void => {
      for (const hash of new Set(entries.map(({ print }) => hashOf(print)))) {
        const others = map.get(hash)?.filter((entry) => entry.file !== file);
        if (others?.length) map.set(hash, others);
        else map.delete(hash);
      }
    };
    remove(this.#byShape, ({ shape }) => shape);
    remove(this.#byExact, ({ exact }) => exact);
    remove(this.#byOutline, outlineOf);
    return new Map(entries.map((entry) => [entry.recording, entry]));
  }

  /** Recording again replaces a file's recordings one by one, and each time the others keep their places. */
  #swap(entries: Entry[], after: readonly Redacted<Recording>[], at: number): boolean {
    const [old, recording] = [entries[at] as Entry, after[at]];
    if (!recording || entries.length < 2 || entries.length !== after.length) return false;
    for (let index = at + 1; index < after.length; index++)
      if (entries[index]?.recording !== after[index]) return false;
    const entry = this.#entry(old.file, recording, old.print);
    if (entry.print.exact !== old.print.exact || entry.print.shape !== old.print.shape) return false;
    const outlined = hasLabelled(old.print) ? this.#byOutline.get(outlineOf(old.print)) : undefined;
    for (const list of [entries, this.#byShape.get(old.print.shape), this.#byExact.get(old.print.exact), outlined])
      list?.splice(list.indexOf(old), 1, entry);
    this.#sieves.get(this.alike(old.print))?.replace(old, entry);
    return true;
  }

  /** A slow reply goes before the few that overtook it, which must not cost a new index of the whole file. */
  #insert(
    file: string,
    entries: Entry[],
    after: readonly Redacted<Recording>[],
    at: number,
    asked?: Fingerprint,
  ): boolean {
    if (after.length !== entries.length + 1) return false;
    const later = entries.slice(at);
    if (later.some(({ recording }, index) => recording !== after[at + 1 + index])) return false;
    const entry = this.#entry(file, after[at] as Redacted<Recording>, asked);
    const put = (map: Map<string, Entry[]>, hashOf: (print: Fingerprint) => string, among = later): void => {
      const hash = hashOf(entry.print);
      const next = among.find(({ print }) => hashOf(print) === hash);
      const list = map.get(hash);
      if (!next || !list) return void addTo(map, hash, entry);
      const place = list.lastIndexOf(next);
      list.splice(place, 0, entry);
      this.#sieves.get(list)?.rewind(place);
    };
    entries.splice(at, 0, entry);
    put(this.#byShape, ({ shape }) => shape);
    put(this.#byExact, ({ exact }) => exact);
    if (hasLabelled(entry.print))
      put(
        this.#byOutline,
        outlineOf,
        later.filter(({ print }) => hasLabelled(print)),
      );
    return true;
  }

  /** Brings every file up to date, but spends no more than a small share of the time on looking. */
  loadAll(mayGoLive = false): boolean {
    if (this.#trust.holdsForListing(mayGoLive, performance.now())) return false;
    let hasChanged = false;
    const names = new Set(this.store.files(this.cassette));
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
    this.store.release(this.cassette, file);
  }

  #entry(file: string, recording: Redacted<Recording>, asked?: Fingerprint): Entry {
    const { world, aliases, request, id } = recording;
    const { body, shared } = sharingParts(request.body, asked?.request.body ?? null);
    request.body = body;
    this.redactor.modelValues.adopt(recording.modelWrote);
    // Its serializer writes each body as YAML with sorted keys.
    const hasSortedKeys = recording.imported?.format === 'pydantic-ai';
    // What is a secret here may not have been known as one where this was recorded.
    const print = this.fingerprinter.of(this.redactor.plain(request, shared), oddFolders(world.folders));
    return {
      key: `${this.cassette}/${file}#${id}`,
      cassette: this.cassette,
      file,
      recording,
      print,
      world,
      aliases,
      hasSortedKeys,
    };
  }
}
