import type { Recording } from '../core/exchange.js';
import type { Bindings } from '../match/bindings.js';
import { Comparison, type Side } from '../match/comparison.js';
import { holdsAny } from '../match/fingerprint.js';
import { fileNameOf, isOpening } from '../match/opening.js';
import { withRecordedQuotes } from '../match/quotes.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Entry } from './entry.js';
import type { RepeatPolicy } from './repeats.js';
import { Rotation } from './rotation.js';

export interface Match {
  entry: Entry;
  /** Undefined if the requests are equal and have no slots. */
  comparison?: Comparison;
}

/** Narrows the recordings that may answer, as the state of a channel does. */
export type Allows = (entry: Entry) => boolean;

/** How `reprise learn` or `reprise adopt` takes part in a take. */
export interface Learner {
  /** A recording to answer a request that matches none. */
  nearest?(asked: Side, allows: Allows): Match | undefined;
  /** A recording to answer in place of `found`, which is what matching gives. */
  instead?(asked: Side, found: Match | undefined, allows: Allows): Match | undefined;
  used(match: Match): void;
}

const FEW = 64;
/** A recording whose ids conflict with the bindings ranks between an equally used one and one used once more. */
const CONFLICT_WEAR = 0.5;

/** Which recordings a take has used, and so which one answers a request next. */
export class Cursors {
  /** Equal slots compare the same whatever the time and the bindings, so a request that comes again needs no new look. */
  readonly #repeats = new WeakMap<Entry, Required<Match>>();
  readonly #rotation = new Rotation<Entry>((entry) => this.usesOf(entry));
  onCount?: (key: string, by: number) => void;
  learner?: Learner;

  constructor(
    readonly index: CassetteIndex,
    readonly bindings: Bindings,
    readonly repeats: RepeatPolicy,
    /** How often each recording has been used. */
    readonly uses = new Map<string, number>(),
  ) {}

  /** The next recording for a request, by the take's repeat policy. Uses nothing up. */
  next(asked: Side, allows?: Allows, mayGoLive = false): Match | undefined {
    const { isOnePass, repeatsPolls } = this.repeats;
    const isPoll = mayGoLive && asked.print.request.method === 'GET';
    return this.find(asked, isPoll ? repeatsPolls : !isOnePass, allows, mayGoLive);
  }

  /** True if the recording can answer no more requests in this take. */
  isSpent(entry: Entry): boolean {
    return this.repeats.isOnePass && this.uses.has(entry.key);
  }

  /** As `next`, whatever the policy. With `startsOver`, the first comes again after the last. */
  find(asked: Side, startsOver: boolean, allows?: Allows, mayGoLive = false): Match | undefined {
    const { learner } = this;
    let match = this.#pick(asked, startsOver, allows);
    if (match && !learner) return match;
    const file = fileNameOf(asked.print, asked.world);
    if (!match && this.index.load(file, asked.print)) match = this.#pick(asked, startsOver, allows);
    if (!match && this.index.loadAll(mayGoLive)) match = this.#pick(asked, startsOver, allows);
    match ??= this.#quoting(asked, startsOver, allows);
    const isFree: Allows = (entry) => (startsOver || !this.usesOf(entry)) && allows?.(entry) !== false;
    if (!match && learner?.nearest && !this.all(asked).length) match = learner.nearest(asked, isFree);
    match = learner?.instead?.(asked, match, isFree) ?? match;
    const damage = match ? undefined : this.index.damage(file);
    if (damage) throw damage;
    return match;
  }

  /** Only a conversation that starts again may bind an id to another value than before. */
  allowsRebinds(entry: Entry, { rebinds, present }: Comparison): boolean {
    return !rebinds.length || (!this.repeats.isOnePass && (this.uses.has(entry.key) || isOpening(present.print)));
  }

  use(match: Match): void {
    this.count(match.entry.key, 1);
    match.comparison?.commit();
    this.learner?.used(match);
  }

  giveBack(entry: Entry): void {
    if (this.usesOf(entry)) this.count(entry.key, -1);
  }

  count(key: string, by: number): void {
    const uses = (this.uses.get(key) ?? 0) + by;
    if (by < 0) this.#rotation.reset();
    if (uses > 0) this.uses.set(key, uses);
    else this.uses.delete(key);
    this.onCount?.(key, by);
  }

  usesOf({ key }: Entry): number {
    return this.uses.get(key) ?? 0;
  }

  usedAmong(entries: readonly Entry[]): Set<Recording> {
    return new Set(entries.flatMap((entry) => (this.usesOf(entry) ? entry.recording : [])));
  }

  /** Every recording that could answer the request, used or not. */
  all(asked: Side): Match[] {
    return this.among(this.#candidates(asked), asked);
  }

  /** Those of `entries` that could answer the request, used or not. */
  among(entries: readonly Entry[], asked: Side): Match[] {
    return entries.flatMap((entry) => (entry.print.shape === asked.print.shape && this.#compare(entry, asked)) || []);
  }

  /** The first of `all`, if it is among the first few candidates. */
  first(asked: Side): Entry | undefined {
    return this.#candidates(asked)
      .slice(0, FEW)
      .find((entry) => this.#compare(entry, asked));
  }

  /** A later request may quote a bound value without the words by which its rule finds it. */
  #quoting(asked: Side, startsOver: boolean, allows?: Allows): Match | undefined {
    const request = withRecordedQuotes(asked.print, this.bindings);
    return (
      request &&
      this.#pick({ ...asked, print: this.index.fingerprinter.of(request, asked.print.unusual) }, startsOver, allows)
    );
  }

  #pick(asked: Side, startsOver: boolean, allows?: Allows): Match | undefined {
    for (;;) {
      const match = this.#equal(asked, startsOver, allows) ?? this.#explained(asked, startsOver, allows);
      if (!match || this.index.isCurrent(match.entry)) return match;
    }
  }

  /** Repeats go round in order: the next is the first of those used least. */
  #equal(asked: Side, startsOver: boolean, allows?: Allows): Match | undefined {
    let best = { at: -1, uses: startsOver ? Number.POSITIVE_INFINITY : 1 };
    const equal = this.index.exact(asked.print);
    this.#rotation.walk(equal, startsOver, (entry, at, fewest) => {
      const uses = this.usesOf(entry);
      if ((uses - best.uses || at - best.at) > 0 || allows?.(entry) === false) return false;
      best = { at, uses };
      return uses <= fewest;
    });
    const entry = equal[best.at];
    if (!entry) return undefined;
    if (!asked.print.hasSlots) return { entry };
    const known = this.#repeats.get(entry);
    if (known?.comparison.present.print === asked.print) return known;
    const match = this.#compare(entry, asked);
    if (match && this.usesOf(entry)) this.#repeats.set(entry, match);
    return match;
  }

  /** The recordings of the request's shape, less those that are sure to differ. */
  #candidates(asked: Side): readonly Entry[] {
    return (
      this.index.shapes(asked.print).sieve(asked.print)?.candidates(asked, this.bindings) ??
      this.index.alike(asked.print)
    );
  }

  /** Of the recordings that the bindings allow: those with the most ids equal, and of them the first used least. */
  #explained(asked: Side, startsOver: boolean, allows?: Allows): Match | undefined {
    const entries = this.#candidates(asked);
    const sieve = this.index.shapes(asked.print).sieve(asked.print);
    const isNew = (value: string): boolean => !!sieve && !sieve.holds(value) && !this.bindings.recordedOf(value);
    let best: { match: Match; guesses: string[]; wear: number; at: number } | undefined;
    this.#rotation.walk(entries, startsOver, (entry, at, fewest) => {
      // Only a recording that has one of the guessed values itself can beat one that is unused.
      if (best && !best.wear && !holdsAny(entry.print, best.guesses)) return false;
      const uses = this.usesOf(entry);
      const match = uses && !startsOver ? undefined : this.#compare(entry, asked);
      if (!match || allows?.(entry) === false) return false;
      const { guesses, conflicts } = match.comparison;
      const wear = uses + (conflicts ? CONFLICT_WEAR : 0);
      if (!best || (guesses.length - best.guesses.length || wear - best.wear || at - best.at) < 0)
        best = { match, guesses, wear, at };
      // After the first round, each recording's ids are bound already, which counts as a conflict.
      const leastWear = fewest ? fewest + CONFLICT_WEAR : 0;
      return best.wear <= leastWear && best.guesses.every(isNew);
    });
    return best?.match;
  }

  #compare(entry: Entry, asked: Side): Required<Match> | undefined {
    const comparison = new Comparison(entry, asked, this.bindings);
    return comparison.all() && this.allowsRebinds(entry, comparison) ? { entry, comparison } : undefined;
  }
}
