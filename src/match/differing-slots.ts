// Nearly all of a replayed request equals its recording, and equal text needs no explaining. So the two are walked side
// by side, and only the lines that differ are scanned for slots.
import type { Folders, Request } from '../core/exchange.js';
import { isItemList, isObject, isSame, type Json } from '../core/json.js';
import type { Dialect } from '../dialects/dialect.js';
import { differingLines } from './differing-lines.js';
import { EqualText } from './equal-text.js';
import { fieldsInOrder, type Scan } from './fingerprint.js';
import { unusualFolders } from './paths.js';
import { positionOfChild, positionOfField, type RequestPosition } from './positions.js';
import type { Rules } from './rules.js';
import { bindsWhenEqual, findSlots } from './slot-kinds.js';
import { newScope, type Scope, type Slot, shapeOf, type TextRole } from './slots.js';

type Both<T> = [recorded: T, present: T];

/** What is known of a request before it is scanned. */
interface Unscanned {
  request: Request;
  unusual: string[];
}

/** Compares a message, a tool or another top-level value with its counterpart. */
class PartWalk {
  readonly slots: Both<Slot[]> = [[], []];
  readonly equal = new EqualText();
  readonly scopes: Both<Scope>;
  /** True if the two differ only in slots. */
  readonly fits: boolean;
  hasScanned = false;

  constructor(
    readonly values: Both<Json>,
    private readonly position: RequestPosition,
    private readonly unusual: Both<string[]>,
    private readonly dialect: Dialect,
    private readonly rules: Rules,
  ) {
    this.scopes = [newScope(unusual[0]), newScope(unusual[1])];
    this.fits = this.#values(values[0], values[1], position);
  }

  /** Whether walking its recorded value beside `present` would give this again. */
  isOf(present: Json, position: RequestPosition, unusual: Both<string[]>): boolean {
    return (
      this.values[1] === present &&
      this.position === position &&
      isSame(this.unusual[0], unusual[0]) &&
      isSame(this.unusual[1], unusual[1])
    );
  }

  #values(a: Json, b: Json, position: RequestPosition): boolean {
    if (typeof a === 'string') return typeof b === 'string' && this.#texts(a, b, position.role);
    if (typeof a === 'number') this.equal.add(String(a));
    if (Array.isArray(a))
      return (
        Array.isArray(b) && a.length === b.length && a.every((item, i) => this.#values(item, b[i] as Json, position))
      );
    if (!isObject(a) || !isObject(b)) return a === b;
    const [keys, others] = [Object.keys(a), Object.keys(b)];
    return (
      keys.length === others.length &&
      keys.every(
        (key, i) =>
          key === others[i] &&
          this.#texts(key, key, position.role) &&
          this.#values(a[key] as Json, b[key] as Json, positionOfChild(position, b, key, this.dialect, this.values[1])),
      )
    );
  }

  #texts(a: string, b: string, role: TextRole): boolean {
    if (a === b) return this.#leaveOut(a) || this.#scan(a, b, role);
    // A user's pattern may span lines. So may a client's block, which is why the lines alone may not be enough.
    if (this.rules.hasPatterns || !a.includes('\n')) return this.#scan(a, b, role);
    return this.#scan(...differingLines(a, b, (lines) => this.#leaveOut(lines)), role) || this.#scan(a, b, role);
  }

  #leaveOut(text: string): boolean {
    if (bindsWhenEqual(text, this.rules)) return false;
    this.equal.add(text);
    return true;
  }

  #scan(a: string, b: string, role: TextRole): boolean {
    this.hasScanned = true;
    const [then, now] = [
      findSlots(a, role, this.rules, this.scopes[0]),
      findSlots(b, role, this.rules, this.scopes[1]),
    ];
    if (shapeOf(a, then) !== shapeOf(b, now)) return false;
    for (const slot of then) if (slot.kind !== 'ignored') this.slots[0].push(slot);
    for (const slot of now) if (slot.kind !== 'ignored') this.slots[1].push(slot);
    return true;
  }
}

/** The slots of two requests that bear on whether they match, and the equal text that was not scanned. */
export interface DifferingSlots {
  scans: Both<Scan>;
  equal: EqualText[];
}

/** Compares requests of one dialect. A message or tool that comes again is not walked again. */
export class RequestWalker {
  readonly #byRecorded = new WeakMap<object, PartWalk>();
  /** For a part that equals its recording, as the tools of a whole suite may. */
  readonly #byPresent = new WeakMap<object, PartWalk>();

  constructor(
    private readonly dialect: Dialect,
    private readonly rules: Rules,
  ) {}

  /** Undefined unless the bodies have the same structure, and their texts differ only in slots. */
  compare(recorded: Unscanned, present: Unscanned): DifferingSlots | undefined {
    const { dialect, rules } = this;
    const [then, now] = [rules.strip(recorded.request.body), rules.strip(present.request.body)];
    if (!isObject(then) || !isObject(now)) return undefined;
    const isCounted = (field: string): boolean => !dialect.bookkeeping.includes(field);
    const fields = fieldsInOrder(now, dialect).filter(isCounted);
    const hasAll = fields.every((field) => Object.hasOwn(then, field));
    if (!hasAll || Object.keys(then).filter(isCounted).length !== fields.length) return undefined;

    const unusual: Both<string[]> = [recorded.unusual, present.unusual];
    const walks: PartWalk[] = [];
    for (const field of fields) {
      const position = positionOfField(field, dialect, present.request);
      const [a, b] = [then[field] as Json, now[field] as Json];
      const [items, others] = isItemList(a) && isItemList(b) ? [a, b] : [[a], [b]];
      if (items.length !== others.length) return undefined;
      for (let index = 0; index < items.length; index++) {
        const walk = this.#walk(items[index] as Json, others[index] as Json, position, unusual);
        if (!walk.fits) return undefined;
        walks.push(walk);
      }
    }

    const scanned = walks.filter(({ hasScanned }) => hasScanned);
    const scanOf = ({ request, unusual }: Unscanned, body: Json, side: 0 | 1): Scan => ({
      request,
      dialect,
      body,
      order: '',
      pieces: scanned.map(({ values, slots }) => ({ value: values[side], slots: slots[side] })),
      learned: scanned.reduceRight((all: Folders, { scopes }) => Object.assign(all, scopes[side].learned), {}),
      unusual,
      rules,
    });
    const scans: Both<Scan> = [scanOf(recorded, then, 0), scanOf(present, now, 1)];
    // Paths in such a folder could not be found until now.
    if (scans.some(({ learned, unusual }) => unusualFolders(learned).some((folder) => !unusual.includes(folder))))
      return undefined;
    return { scans, equal: walks.map(({ equal }) => equal) };
  }

  #walk(a: Json, b: Json, position: RequestPosition, unusual: Both<string[]>): PartWalk {
    if (!isObject(a) || !isObject(b)) return new PartWalk([a, b], position, unusual, this.dialect, this.rules);
    let walk = this.#byRecorded.get(a);
    if (walk?.isOf(b, position, unusual)) return walk;
    const isEqual = isSame(a, b);
    walk = isEqual ? this.#byPresent.get(b) : undefined;
    if (!walk?.isOf(b, position, unusual)) walk = new PartWalk([a, b], position, unusual, this.dialect, this.rules);
    if (isEqual) this.#byPresent.set(b, walk);
    this.#byRecorded.set(a, walk);
    return walk;
  }
}
