import type { World } from '../core/exchange.js';
import type { TraceContext } from '../core/trace-context.js';
import { hasLookupTool } from '../dialects/provider-tools.js';
import type { Bindings } from './bindings.js';
import { areBothNow } from './clock.js';
import type { Fingerprint } from './fingerprint.js';
import { type FolderPair, folderPairs, projectDepth } from './folder-pairs.js';
import { areFreshTwins } from './folders.js';
import { isUnder, normalPath } from './paths.js';
import { findSlotsInPath, findUuids, type Slot, shapeOf } from './slots.js';
import { type TimeConflict, timeConflict } from './time-relations.js';

/** A request with the circumstances in which it was sent. */
export interface Side {
  print: Fingerprint;
  world: World;
  trace?: TraceContext;
  aliases?: Record<string, string>;
  /** True for a recording whose source did not keep the order of keys. */
  hasSortedKeys?: boolean;
}

const UUID_LENGTH = 36;

/** How freely the end of a path may differ: in ids that are bound, in any id, or in `mkdtemp` names too. */
type PathPlace = 'named' | 'id' | 'temp';

const segmentEnd = (path: string, from: number): number => (path.indexOf('/', from) + 1 || path.length + 1) - 1;

/** Decides whether each difference between a recorded and a present request is within its limit. */
export class Comparison {
  /** Recorded to present: ids, bound values and ports. */
  readonly values = new Map<string, string>();
  /** Recorded to present leading path segments. */
  readonly folders = new Map<string, string>();
  /** Paths that are the same on both sides, and so did not move with any folder. */
  readonly pinned = new Set<string>();
  /** Recorded to present placeholders. */
  readonly secrets = new Map<string, string>();
  /** Recorded ids that this take has bound to other values. Only a conversation that starts again may do that. */
  readonly rebinds: { recorded: string; earlier: string; present: string }[] = [];
  /** Values of any kind that the take already knows as something else. */
  conflicts = 0;
  /** Present values that are neither equal to the recorded ones nor bound to them yet. */
  readonly guesses: string[] = [];
  readonly #recorded = new Map<string, string>();
  readonly #bound = new Set<string>();
  readonly #ports = new Set<string>();
  #pairs?: FolderPair[];
  #hasMovedTime = false;
  #hasLookupTool?: boolean;

  constructor(
    readonly recorded: Side,
    readonly present: Side,
    private readonly bindings: Bindings,
  ) {}

  /** The two requests must have the same shape. */
  all(): boolean {
    const [then, now] = [this.recorded.print, this.present.print];
    if (then.order !== now.order && !this.recorded.hasSortedKeys) return false;
    return (
      then.pieces.every(({ slots }, index) => this.slots(slots, now.pieces[index]?.slots ?? [])) && !this.timeConflict()
    );
  }

  /** Once the slots of two requests of one shape have been compared. */
  timeConflict(): TimeConflict | undefined {
    return this.#hasMovedTime ? timeConflict(this.recorded, this.present, this.bindings.wasReplied) : undefined;
  }

  slots(recorded: readonly Slot[], present: readonly Slot[]): boolean {
    return (
      recorded.length === present.length && recorded.every((slot, index) => this.slot(slot, present[index] as Slot))
    );
  }

  slot(recorded: Slot, present: Slot): boolean {
    const { kind, value: a } = recorded;
    const b = present.value;
    if (kind !== present.kind) return false;
    switch (kind) {
      case 'path':
        return this.#path(recorded, present);
      case 'time':
        this.#hasMovedTime ||= a !== b;
        return a === b || areBothNow(a, this.recorded.world, b, this.present.world);
      case 'secret':
        // A request may quote a replayed placeholder beside the real secret.
        if (a === b && !this.bindings.hasSecret(b)) return true;
        if (this.secrets.has(a)) return this.secrets.get(a) === b;
        if ((this.bindings.secretOf(a) ?? b) !== b) this.conflicts++;
        this.secrets.set(a, b);
        return true;
      case 'id':
        return (this.#isKnown(a, b) || !this.#mayBeLookedUp(recorded)) && this.#fresh(a, b, true);
      case 'bound':
        this.#bound.add(a);
        return this.#fresh(a, b, true);
      case 'named':
      case 'result':
        return this.#isKnown(a, b) && this.#fresh(a, b, false);
      case 'ignored':
        return true;
      default:
        if (kind === 'port') this.#ports.add(a);
        // Ports and call ids are used again for other things, so they hold within one request only.
        return this.#fresh(a, b, false);
    }
  }

  /** Whether a rule says that this recorded value is an id. */
  isBound(recorded: string): boolean {
    return this.#bound.has(recorded);
  }

  isPort(recorded: string): boolean {
    return this.#ports.has(recorded);
  }

  /** What a recorded id is called in the take's bindings. */
  canonical(recorded: string): string {
    const { aliases } = this.recorded;
    return aliases && Object.hasOwn(aliases, recorded) ? (aliases[recorded] as string) : recorded;
  }

  /** Makes this comparison's findings hold for the rest of the take. */
  commit(): void {
    for (const [recorded, present] of this.values) {
      const id = this.canonical(recorded);
      if (recorded !== present || this.bindings.presentOf(id) === undefined) this.bindings.bind(id, present);
    }
    for (const recorded of this.#bound) this.bindings.markQuotable(this.canonical(recorded));
    for (const [recorded, present] of this.secrets) this.bindings.bindSecret(recorded, present);
    for (const [recorded, present] of this.folders) this.bindings.bindFolder(recorded, present);
  }

  /** No tool of the provider's can read a path on this machine. */
  #mayBeLookedUp({ isInPath }: Slot): boolean {
    this.#hasLookupTool ??= hasLookupTool(this.present.print.body);
    return this.#hasLookupTool && !isInPath;
  }

  #isKnown(a: string, b: string): boolean {
    return a === b || this.values.get(a) === b || this.bindings.recordedOf(b) === this.canonical(a);
  }

  #fresh(a: string, b: string, holdsForTake: boolean): boolean {
    if (this.values.has(a) || this.#recorded.has(b)) return this.values.get(a) === b;
    const id = this.canonical(a);
    const owner = a !== b || holdsForTake ? this.bindings.recordedOf(b) : undefined;
    if (a !== b && owner !== id) {
      if (owner !== undefined && holdsForTake) return false;
      const earlier = this.bindings.presentOf(id);
      if (earlier !== undefined && holdsForTake) this.rebinds.push({ recorded: a, earlier, present: b });
      if (earlier !== undefined || owner !== undefined) this.conflicts++;
      this.guesses.push(b);
    }
    this.values.set(a, b);
    this.#recorded.set(b, a);
    return true;
  }

  #path(recorded: Slot, present: Slot): boolean {
    const { moved } = present;
    if (moved?.from === recorded && moved.among === this.#folderPairs()) return this.#move(moved.pair);
    if (recorded.value === present.value) {
      this.pinned.add(recorded.value);
      return this.#keepsIds(recorded.value);
    }
    const [a, b] = [normalPath(recorded.value), normalPath(present.value)];
    const ids = recorded.isNamed ? 'named' : 'id';
    for (const pair of this.#folderPairs()) {
      if (!isUnder(a, pair.recorded) || !isUnder(b, pair.present)) continue;
      const isOuter = pair.kind === 'home' || pair.kind === 'temp';
      if (
        isOuter &&
        (projectDepth(a, this.recorded) > pair.recorded.length || projectDepth(b, this.present) > pair.present.length)
      )
        continue;
      if (!this.#tails(a, pair.recorded.length, b, pair.present.length, pair.kind === 'temp' ? 'temp' : ids)) continue;
      const tail = a.slice(pair.recorded.length);
      if (tail === b.slice(pair.present.length) && !findUuids(tail).length)
        present.moved = { from: recorded, among: this.#folderPairs(), pair };
      return this.#move(pair);
    }
    // Outside any folder it may be a route or a pattern, whose spelling is content.
    return a !== b && this.#tails(a, 0, b, 0, ids);
  }

  #folderPairs(): FolderPair[] {
    this.#pairs ??= folderPairs(this.recorded, this.present);
    return this.#pairs;
  }

  #move({ recorded, present }: FolderPair): true {
    if (!this.folders.has(recorded)) this.folders.set(recorded, present);
    return true;
  }

  /** An id that is unchanged inside a path cannot be another one elsewhere. */
  #keepsIds(path: string): boolean {
    return (
      path.length < UUID_LENGTH ||
      findUuids(path).every(({ start, end }) => this.#fresh(path.slice(start, end), path.slice(start, end), true))
    );
  }

  /** Compares `a` from `i` on with `b` from `j` on. */
  #tails(a: string, i: number, b: string, j: number, place: PathPlace): boolean {
    const x = a.slice(i);
    const y = b.slice(j);
    if (x === y) return this.#keepsIds(x);
    const [xs, ys] = [findSlotsInPath(x), findSlotsInPath(y)];
    if (shapeOf(x, xs) === shapeOf(y, ys)) {
      return xs.every((slot, index) => {
        const other = ys[index] as Slot;
        if (slot.kind === 'id' && place === 'named')
          return this.slot({ ...slot, kind: place }, { ...other, kind: place });
        if (slot.kind !== 'made-up' && !this.slot({ ...slot, isInPath: true }, other)) return false;
        const [first, second] = [a.slice(0, segmentEnd(a, i + slot.end)), b.slice(0, segmentEnd(b, j + other.end))];
        // The reply must follow a name with a time in it. It is no id: two may fall in one second on one run only.
        if (slot.kind === 'time' && slot.value !== other.value) this.folders.set(first, second);
        return slot.kind !== 'made-up' || this.#twins(first, second);
      });
    }
    if (place !== 'temp' || !x || !y) return false;
    const [m, n] = [segmentEnd(a, i + 1), segmentEnd(b, j + 1)];
    const [first, second] = [a.slice(0, m), b.slice(0, n)];
    const isSame = a.slice(i, m) === b.slice(j, n);
    if (!isSame && !(areFreshTwins(first, second, this.recorded.world.folders.fresh) && this.#twins(first, second)))
      return false;
    return this.#tails(a, m, b, n, place);
  }

  #twins(recorded: string, present: string): boolean {
    if (!this.#fresh(recorded, present, false)) return false;
    this.folders.set(recorded, present);
    return true;
  }
}
