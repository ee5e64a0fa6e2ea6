// Thousands of requests may differ only in a slot, as when an agent is asked about each file of a project. They share
// a shape, and comparing a request with each would take quadratic time. A mark is the part of a slot that a match keeps.
import { applyEdits, type Edit } from '../core/edit.js';
import { addTo } from '../core/grouped.js';
import type { Bindings } from './bindings.js';
import { isNow } from './clock.js';
import type { Side } from './comparison.js';
import { idsIn, slotsOf } from './fingerprint.js';
import { mayBeFresh } from './folders.js';
import { isUnder, normalPath } from './paths.js';
import { findSlotsInPath, type Slot } from './slots.js';

/** Undefined where anything might match. */
type Mark = string | undefined;
type IdMarker = (id: string, isNamed: boolean) => Mark;

const MARKED_SEGMENTS = 4;
const MOST_MASKS = 8;
const NONE: readonly never[] = [];

function markOf({ kind, value }: Slot, { world }: Side, ofId: IdMarker, isNamed = false): Mark {
  if (kind === 'time') return isNow(value, world) ? undefined : value;
  return kind === 'id' || kind === 'bound' || kind === 'named' ? ofId(value, isNamed || kind === 'named') : undefined;
}

const isTemporary = (path: string, { world, print }: Side): boolean =>
  [world.folders, print.learned].some(({ temp = [] }) => temp.some((folder) => isUnder(path, folder)));

/** The last segments of a path, last first, as far as they lie under every folder that might have moved. */
function pathMarks({ value, isNamed }: Slot, side: Side, ofId: IdMarker): Mark[] {
  const path = normalPath(value);
  const known: string[] = [side.world.folders, side.print.learned].flatMap((folders) => Object.values(folders).flat());
  let start = Math.max(0, ...known.filter((folder) => isUnder(path, folder)).map(({ length }) => length));
  let edits: Edit[] = [];
  for (const slot of findSlotsInPath(path)) {
    const text = markOf(slot, side, ofId, isNamed);
    if (text === undefined || slot.start < start) [start, edits] = [Math.max(start, slot.end), []];
    else edits.push({ start: slot.start - start, end: slot.end - start, text });
  }
  const segments = applyEdits(path.slice(start), edits).split('/').slice(1).reverse();
  const isInTemp = isTemporary(path, side);
  return Array.from({ length: MARKED_SEGMENTS }, (_, at) =>
    isInTemp && mayBeFresh(segments[at] ?? '') ? undefined : segments[at],
  );
}

const marksOf = (side: Side, ofId: IdMarker): Mark[] =>
  slotsOf(side.print).flatMap((slot) =>
    slot.kind === 'path' ? pathMarks(slot, side, ofId) : [markOf(slot, side, ofId)],
  );

const keyOf = (marks: Mark[], places: number[]): string => places.map((place) => marks[place]).join('\0');

/** Narrows a growing list of recordings of one shape to those that a request might match. */
export class Sieve<T extends Side> {
  readonly #marks: Mark[][] = [];
  /** The places at which some recording has no mark. */
  readonly #open = new Set<number>();
  readonly #values = new Set<string>();
  /** For each choice of places, the recordings by their marks there. */
  readonly #tables = new Map<string, { places: number[]; size: number; rows: Map<string, T[]> }>();

  constructor(private readonly all: readonly T[]) {}

  /** In their order. Requests with equal marks get the same list, which grows with the recordings. */
  candidates(asked: Side, bindings: Bindings): readonly T[] {
    this.#catchUp();
    const marks = marksOf(asked, this.#idMarker(asked, bindings));
    const places = marks.flatMap((mark, place) => (mark === undefined || this.#open.has(place) ? [] : place));
    if (!places.length) return this.all;
    const mask = places.join();
    if (!this.#tables.has(mask) && this.#tables.size >= MOST_MASKS) this.#tables.clear();
    const table = this.#tables.get(mask) ?? { places, size: 0, rows: new Map<string, T[]>() };
    this.#tables.set(mask, table);
    for (; table.size < this.all.length; table.size++) {
      const [key, each] = [keyOf(this.#marks[table.size] as Mark[], places), this.all[table.size] as T];
      addTo(table.rows, key, each);
    }
    return table.rows.get(keyOf(marks, places)) ?? NONE;
  }

  /** For when a recording has taken the place of one with the same values. Its marks can only have opened. */
  replace(old: T, fresh: T): void {
    const marks = this.#marks[this.all.indexOf(fresh)];
    if (!marks) return;
    this.#read(fresh);
    for (const { places, rows } of this.#tables.values()) {
      const row = rows.get(keyOf(marks, places)) ?? [];
      if (row.includes(old)) row[row.indexOf(old)] = fresh;
    }
  }

  /** For when a recording has been put in at this place. Those from there on are read again. */
  rewind(place: number): void {
    for (const table of this.#tables.values())
      for (; table.size > place; table.size--)
        table.rows.get(keyOf(this.#marks[table.size - 1] as Mark[], table.places))?.pop();
    this.#marks.splice(place);
  }

  /** Whether a recording may have this very value. A folder may be the start of any path. */
  holds(value: string): boolean {
    return value.includes('/') || this.#values.has(value);
  }

  #catchUp(): void {
    for (const side of this.all.slice(this.#marks.length)) this.#marks.push(this.#read(side));
  }

  #read(side: T): Mark[] {
    const marks = marksOf(side, (id) => (side.aliases && Object.hasOwn(side.aliases, id) ? undefined : id));
    for (const [place, mark] of marks.entries()) if (mark === undefined) this.#open.add(place);
    for (const slot of slotsOf(side.print)) for (const value of [slot.value, ...idsIn(slot)]) this.#values.add(value);
    return marks;
  }

  /** A bound id matches the recorded one, or itself. One that names a thing matches only itself, unless the request binds it. */
  #idMarker(asked: Side, bindings: Bindings): IdMarker {
    const names = ({ kind, isNamed, value }: Slot): boolean =>
      kind === 'named' || (!!isNamed && !isTemporary(normalPath(value), asked));
    const bindable = new Set(slotsOf(asked.print).flatMap((slot) => (names(slot) ? [] : [slot.value, ...idsIn(slot)])));
    return (id, isNamed) => {
      const recorded = bindings.recordedOf(id);
      if (recorded === undefined) return isNamed && !bindable.has(id) ? id : undefined;
      return (isNamed && bindable.has(id)) || (recorded !== id && this.#values.has(id)) ? undefined : recorded;
    };
  }
}
