import { digest } from '../core/digest.js';
import { applyEdits, type Edit, wordOccurrences } from '../core/edit.js';
import { at, isItemList, isObject, type Json, type JsonObject, mapStrings, textAt } from '../core/json.js';
import { clip } from '../core/text.js';
import { toolName } from '../dialects/conversation.js';
import type { Path } from '../wire/json-literals.js';
import { stringifyExactly } from '../wire/json-number.js';
import { isNow } from './clock.js';
import type { Comparison, Side } from './comparison.js';
import { type Fingerprint, fieldsInOrder } from './fingerprint.js';
import { DATA, LITERAL, type Place, placeOfChild, placeOfField } from './reading.js';
import type { Rules } from './rules.js';
import { findSlots, type Reading, type Slot, shapeOf } from './slots.js';
import { excerpt, hunksOf, spanOf, type Token, tokensOf } from './text-diff.js';

/** What turns a recorded value into the present one. `path` starts at the request, and a body is in plain form. */
export type Patch =
  | { op: 'set' | 'insert'; path: Path; value: Json }
  | { op: 'remove'; path: Path }
  | { op: 'reword'; path: Path; reading: Reading; hunks: { at: number; count: number; text: string }[] };

export interface Difference {
  patch: Patch;
  /** Short excerpts; undefined where a side has nothing. */
  recorded?: string;
  present?: string;
  /** The same for the same change, whatever stands around it. */
  change: string;
  /** For texts: each stretch that differs, with what comes before it. */
  swaps?: { before: string; recorded: string; present: string }[];
}

const MOST_DIFFERENCES = 200;
const brief = (value: Json | undefined): string | undefined =>
  value === undefined ? undefined : clip(stringifyExactly(value), 160);

export function tokenise(text: string, reading: Reading, print: Fingerprint, rules: Rules): Token[] {
  return tokensOf(text, slotsIn(text, reading, print, rules));
}

function slotsIn(text: string, reading: Reading, print: Fingerprint, rules: Rules): Slot[] {
  const bound = print.pieces.flatMap((piece) => piece.bound ?? []);
  return findSlots(text, reading, rules, { odd: print.odd, bound: new Set(bound), learned: {} });
}

/** Finds what, beyond all that is forgiven, sets a present request apart from a recorded one. */
export class Differ {
  readonly #found: Difference[] = [];
  readonly #recorded: Side;
  readonly #present: Side;

  constructor(
    private readonly comparison: Comparison,
    private readonly rules: Rules,
  ) {
    this.#recorded = comparison.recorded;
    this.#present = comparison.present;
  }

  differences(): Difference[] {
    const [a, b] = [this.#recorded.print, this.#present.print];
    for (const key of ['method', 'route', 'form', 'path', 'query', 'headers'] as const) {
      this.#value(
        a.request[key],
        b.request[key],
        [key],
        key === 'path' || key === 'query' ? { reading: 'url', depth: 0 } : LITERAL,
        null,
      );
    }
    if (!isObject(a.body) || !isObject(b.body))
      this.#value(a.body, b.body, ['body'], a.request.form === 'json' ? DATA : LITERAL, null);
    else {
      for (const field of fieldsInOrder({ ...a.body, ...b.body }, b.dialect)) {
        const [x, y] = [at(a.body, field), at(b.body, field)];
        const place = placeOfField(field, b.dialect, b.request);
        if (isItemList(x) && isItemList(y)) this.#list(x, y, ['body', field], place, undefined);
        else this.#value(x, y, ['body', field], place, y ?? null);
      }
    }
    return this.#found;
  }

  #note(patch: Patch, recorded: Json | undefined, present: Json | undefined): void {
    const change = digest(JSON.stringify([recorded ?? null, present ?? null]));
    this.#found.push({ patch, recorded: brief(recorded), present: brief(present), change });
  }

  #value(a: Json | undefined, b: Json | undefined, path: Path, place: Place, message: Json): void {
    if (this.#found.length >= MOST_DIFFERENCES) return;
    if (typeof a === 'string' && typeof b === 'string' && !(a + b).includes('\0number:'))
      this.#text(a, b, path, place.reading);
    else if (Array.isArray(a) && Array.isArray(b)) this.#list(a, b, path, place, message);
    else if (isObject(a) && isObject(b)) this.#object(a, b, path, place, message);
    else if (a === b || (place.isPayload && this.#areTimes(a, b))) return;
    else this.#note(b === undefined ? { op: 'remove', path } : { op: 'set', path, value: this.#asRecorded(b) }, a, b);
  }

  #areTimes(a: Json | undefined, b: Json | undefined): boolean {
    const slot = (value: Json | undefined): Slot => ({ kind: 'time', value: String(value), start: 0, end: 0 });
    return typeof a === 'number' && typeof b === 'number' && this.comparison.slot(slot(a), slot(b));
  }

  #object(a: JsonObject, b: JsonObject, path: Path, place: Place, message: Json): void {
    const spare = Object.keys(b).filter((key) => !Object.hasOwn(a, key));
    for (const key of Object.keys(a).sort()) {
      // A key may itself be a path or an id.
      const twin = Object.hasOwn(b, key) ? -1 : spare.findIndex((other) => this.#isForgiven(key, other, place.reading));
      const other = twin < 0 ? key : (spare.splice(twin, 1)[0] as string);
      this.#value(
        a[key],
        at(b, other),
        [...path, key],
        placeOfChild(place, key, this.#present.print.dialect, message),
        message,
      );
    }
    for (const key of spare) this.#value(undefined, b[key], [...path, key], place, message);
  }

  /** `message` is undefined for a top-level list, whose items are the messages. */
  #list(a: Json[], b: Json[], path: Path, place: Place, message: Json | undefined): void {
    const pair = (i: number, j: number): void =>
      this.#value(a[i], b[j], [...path, i], place, message ?? (b[j] as Json));
    const [aKeys, bKeys] = [this.#keys(a, this.#recorded.print), this.#keys(b, this.#present.print)];
    const hunks = a.length === b.length && !toolName(a[0]) ? [] : hunksOf(aKeys, bKeys, (x, y) => x === y);
    let [i, j] = [0, 0];
    for (const { at: start, count, to } of [...hunks, { at: a.length, count: 0, to: b.length }]) {
      for (; i < start; i++, j++) pair(i, j);
      const isAlike = (): boolean => toolName(a[i]) === toolName(b[j]) && textAt(a[i], 'role') === textAt(b[j], 'role');
      for (; i < start + count && j < to && isAlike(); i++, j++) pair(i, j);
      for (; i < start + count; i++) this.#note({ op: 'remove', path: [...path, i] }, a[i], undefined);
      for (; j < to; j++)
        this.#note({ op: 'insert', path: [...path, i], value: this.#asRecorded(b[j] as Json) }, undefined, b[j]);
    }
  }

  /** What lines up the items of two lists: a tool's name, or else the item without its slots. */
  #keys(items: Json[], print: Fingerprint): string[] {
    const shapes = items.length > 8 ? new Map(print.pieces.map(({ value, shape }) => [value, shape])) : undefined;
    const loose = (text: string): string => shapeOf(text, slotsIn(text, 'said', print, this.rules));
    const shapeFor = (item: Json): string | undefined =>
      shapes?.get(item) ?? print.pieces.find(({ value }) => value === item)?.shape;
    return items.map(
      (item) =>
        (at(item, 'role') ? undefined : toolName(item)) ??
        (isObject(item) ? shapeFor(item) : undefined) ??
        JSON.stringify(mapStrings(item, loose)),
    );
  }

  #isForgiven(a: string, b: string, reading: Reading): boolean {
    const [xs, ys] = [
      slotsIn(a, reading, this.#recorded.print, this.rules),
      slotsIn(b, reading, this.#present.print, this.rules),
    ];
    const counted = (slots: Slot[]): Slot[] => slots.filter(({ kind }) => kind !== 'ignored');
    return shapeOf(a, xs) === shapeOf(b, ys) && this.comparison.slots(counted(xs), counted(ys));
  }

  #text(a: string, b: string, path: Path, reading: Reading): void {
    if (this.#isForgiven(a, b, reading)) return;
    const [xs, ys] = [
      tokenise(a, reading, this.#recorded.print, this.rules),
      tokenise(b, reading, this.#present.print, this.rules),
    ];
    const hunks = hunksOf(xs, ys, (x, y) =>
      x.slot && y.slot ? this.comparison.slot(x.slot, y.slot) : x.text === y.text,
    );
    const [first] = hunks;
    if (!first) return;
    const spans = hunks.map(
      (hunk) => [spanOf(xs, hunk.at, hunk.at + hunk.count), spanOf(ys, hunk.from, hunk.to)] as const,
    );
    const swaps = spans.map(([x, y]) => ({
      before: a.slice(Math.max(0, x.start - 40), x.start),
      recorded: a.slice(x.start, x.end),
      present: b.slice(y.start, y.end),
    }));
    // Changes that lie close together read best as one.
    const near = spans.findLast(([x]) => x.start - (spans[0]?.[0].start ?? 0) < 80) as (typeof spans)[number];
    this.#found.push({
      patch: {
        op: 'reword',
        path,
        reading,
        hunks: hunks.map(({ at: start, count }, index) => ({
          at: start,
          count,
          text: this.#asRecorded(swaps[index]?.present ?? '') as string,
        })),
      },
      recorded: excerpt(a, { start: spanOf(xs, first.at, first.at).start, end: near[0].end }),
      present: excerpt(b, { start: spanOf(ys, first.from, first.from).start, end: near[1].end }),
      change: digest(JSON.stringify(swaps.map(({ recorded, present }) => [recorded, present]))),
      swaps,
    });
  }

  /** New text as the recorded run would have sent it: with that run's ids, and on that run's day. */
  #asRecorded(value: Json): Json {
    const { now, utcOffset } = this.#recorded.world;
    const thatDay = new Date(now + utcOffset * 60_000).toISOString().slice(0, 10);
    return mapStrings(value, (text) => {
      let result = text.replace(/\d{4}-\d\d-\d\d(?![T ]\d)/g, (day) =>
        isNow(day, this.#present.world) ? thatDay : day,
      );
      for (const [recorded, present] of this.comparison.values) {
        const edits: Edit[] =
          recorded === present ? [] : wordOccurrences(result, present).map((span) => ({ ...span, text: recorded }));
        result = applyEdits(result, edits);
      }
      return result;
    });
  }
}
