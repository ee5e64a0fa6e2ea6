// The order in which the replies to overlapping HTTP requests ended when they were recorded.
import { endOf, isOpenStream, type Recording } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';
import { WeakCache } from '../core/weak-cache.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Entry } from './entry.js';

/** Where a reply ended in its group: a run of calls during which at least one was always under way. */
export interface EndPosition {
  /** The key of the group's first reply. */
  group: string;
  /** How many ended before it. */
  rank: number;
  previous?: Entry;
}

/** `endOf` allows for rounding, and the next request may have come within that. */
export const ROUNDING_MS = 2;

/** True if one take had both under way at once. */
export const overlapped = (a: Entry, b: Entry): boolean =>
  a.world.takeStart === b.world.takeStart &&
  a.world.now + ROUNDING_MS < endOf(b.recording) &&
  b.world.now + ROUNDING_MS < endOf(a.recording);

/** A recording as `endedAfter` names it. */
export const referenceTo = (file: string, id: string): string => `${file}#${id}`;

const idIn = (reference = ''): string => reference.slice(reference.lastIndexOf('#') + 1);

function entryInFile(index: CassetteIndex, reference: string): Entry | undefined {
  const id = idIn(reference);
  return index.entriesOf(reference.slice(0, -id.length - 1)).find(({ recording }) => recording.id === id);
}

/** The recording that a reference names, also if its file has been renamed. */
export function entryAt(index: CassetteIndex, reference: string): Entry | undefined {
  const found = entryInFile(index, reference);
  if (found) return found;
  index.loadAll();
  return index.entries().find(({ recording }) => recording.id === idIn(reference));
}

/** A channel and a stream that waits have their own order, and an import's times may be made up. */
const hasOwnTimes = (recording: Recording): boolean =>
  !recording.channel && !recording.imported && !isOpenStream(recording);

/** The groups of one recorded take, by its times. */
function groupsOf(entries: Entry[]): Entry[][] {
  const groups: Entry[][] = [];
  let busyUntil = Number.NEGATIVE_INFINITY;
  for (const entry of entries.sort((a, b) => a.world.now - b.world.now)) {
    if (entry.world.now + ROUNDING_MS < busyUntil) groups.at(-1)?.push(entry);
    else groups.push([entry]);
    busyUntil = Math.max(busyUntil, endOf(entry.recording));
  }
  return groups.filter((group) => group.length > 1);
}

/**
 * Joins the chains that `endedAfter` makes in a group, in the order of their times. A deleted recording leaves two
 * chains. In a group with no `endedAfter` at all, each recording is a chain of one.
 */
function joinChains(group: Entry[], ids: Set<string>, previous: Map<string, Entry>): void {
  const next = new Map(group.map((entry) => [idIn(entry.recording.endedAfter), entry]));
  const isOrdered = group.some(({ recording }) => recording.endedAfter);
  const starts = group.filter(({ recording }) => !ids.has(idIn(recording.endedAfter)));
  const namesOne = ({ recording }: Entry): number => Number(!!recording.endedAfter);
  starts.sort((a, b) => namesOne(a) - namesOne(b) || endOf(a.recording) - endOf(b.recording));
  let last: Entry | undefined;
  for (const start of starts) {
    if (last && (namesOne(start) || !isOrdered)) previous.set(start.key, last);
    for (let entry: Entry | undefined = start; entry; entry = next.get(entry.recording.id)) {
      // Copied files may repeat an id, which would make this loop endless.
      next.delete(idIn(entry.recording.endedAfter));
      last = entry;
    }
  }
}

const inferred = new WeakCache<readonly Entry[], Map<string, Entry>>();

/** For recordings that name no existing one in `endedAfter`: by each one's key, the one that ended before it. */
const previousByTimes = (entries: readonly Entry[]): Map<string, Entry> =>
  inferred.get(entries, () => {
    const previous = new Map<string, Entry>();
    const ids = new Set(entries.map(({ recording }) => recording.id));
    const timed = entries.filter(({ recording }) => hasOwnTimes(recording));
    for (const take of grouped(timed, ({ world }) => world.takeStart).values())
      for (const group of groupsOf(take)) joinChains(group, ids, previous);
    return previous;
  });

/** Tells a take where each recording ended. In a large cassette it reads only the files of that recording's group. */
export class EndOrder {
  readonly #positions = new WeakMap<Entry, EndPosition>();
  #byTimes?: Map<string, Entry>;
  #hasReadAll = false;
  #last?: Entry;

  constructor(private readonly index: CassetteIndex) {}

  /** Undefined for a reply that was the first of its group to end, or was in no group. */
  positionOf(entry: Entry): EndPosition | undefined {
    this.#readTimes(entry);
    if (!entry.recording.endedAfter && !this.#byTimes?.has(entry.key)) return undefined;
    // A set, as edited files may name each other in a circle.
    const chain = new Set<Entry>();
    let previous: Entry | undefined = entry;
    for (; previous && !this.#positions.has(previous) && !chain.has(previous); previous = this.#previous(previous))
      chain.add(previous);
    for (const each of [...chain].reverse()) {
      const before = previous && this.#positions.get(previous);
      this.#positions.set(each, before ? { ...before, rank: before.rank + 1, previous } : { group: each.key, rank: 0 });
      previous = each;
    }
    return this.#positions.get(entry);
  }

  /** Times give an order only with every file read. A large cassette is read once two of its replies show an overlap. */
  #readTimes(entry: Entry): void {
    const last = this.#last;
    this.#last = entry;
    this.#byTimes ??= previousByTimes(this.index.isSmall ? this.index.entries() : []);
    if (this.#hasReadAll || !last || last === entry || !overlapped(last, entry) || this.index.isSmall) return;
    if ([last, entry].every(({ recording }) => !recording.endedAfter && hasOwnTimes(recording))) this.#readAll();
  }

  #readAll(): void {
    this.#hasReadAll = true;
    this.index.loadAll();
    this.#byTimes = previousByTimes(this.index.entries());
  }

  #previous({ key, recording: { endedAfter } }: Entry): Entry | undefined {
    if (!endedAfter) return this.#byTimes?.get(key);
    const found = entryInFile(this.index, endedAfter);
    if (found) return found;
    // Its file has been renamed, or it has been deleted.
    this.#readAll();
    return entryAt(this.index, endedAfter) ?? this.#byTimes?.get(key);
  }
}
