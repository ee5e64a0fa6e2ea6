// Each time may be the present on both runs, and the request still ask something else: "due today" has become "overdue".
import type { World } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';
import { isFromModel } from '../core/step.js';
import { type Period, periodsOf, presentPeriods } from './clock.js';
import type { Scan, Side } from './fingerprint.js';

/** How the times of two requests stand to each other differently, in the form of a difference. */
export interface TimeConflict {
  place: string;
  recorded: string;
  present: string;
}

/** One time of the request on both runs. */
interface Pair {
  recorded: string;
  present: string;
  /** Counts the request's texts that have a time. */
  text: number;
  before: Period;
  after: Period;
  /** For one that has not changed: each day that its spelling could mean. */
  fixedDays?: string[];
}

function pairOf(recorded: string, then: World, present: string, now: World): Omit<Pair, 'text'> | undefined {
  const periods = presentPeriods(recorded, then, present, now);
  if (periods || recorded !== present) return periods && { recorded, present, before: periods[0], after: periods[1] };
  const [[before], after] = [periodsOf(recorded, then), periodsOf(present, now)];
  return before && after[0] && { recorded, present, before, after: after[0], fixedDays: after.map(({ day }) => day) };
}

/** A date that the model wrote is replayed as it was, and so is left out, as is a tool's echo of it. */
function pairsOf(recorded: Side<Scan>, present: Side<Scan>, wasReplied: (text: string) => boolean): Pair[] {
  const pairs: Pair[] = [];
  const modelsDays = new Set<string>();
  const known = new Map<string, ReturnType<typeof pairOf>>();
  let text = 0;
  for (const [index, piece] of recorded.print.pieces.entries()) {
    const times = piece.slots.flatMap((slot, at) => (slot.kind === 'time' ? { slot, at } : []));
    const isWritten = times.length > 0 && recorded.print.dialect.steps(piece.value).some(isFromModel);
    for (const { slot, at } of times) {
      if (!slot.followsTime) text++;
      const other = present.print.pieces[index]?.slots[at]?.value ?? '';
      const key = `${slot.value}\0${other}`;
      if (!known.has(key)) {
        const pair = pairOf(slot.value, recorded.world, other, present.world);
        known.set(key, pair?.fixedDays && isNear(pair, recorded, present) && wasReplied(other) ? undefined : pair);
      }
      const pair = known.get(key);
      if (isWritten) for (const day of pair?.fixedDays ?? []) modelsDays.add(day);
      if (pair && !pair.fixedDays?.some((day) => modelsDays.has(day))) pairs.push({ ...pair, text });
    }
  }
  return pairs;
}

const TWO_DAYS_MS = 2 * 86_400_000;

/** Only a fixed time from about the one run to the other can be in conflict, so no other is worth looking up. */
function isNear({ before }: Pick<Pair, 'before'>, recorded: Side<Scan>, present: Side<Scan>): boolean {
  const runs = [recorded.world.now, present.world.now];
  return before.end > Math.min(...runs) - TWO_DAYS_MS && before.start < Math.max(...runs) + TWO_DAYS_MS;
}

const conflictOf = (place: string, one: Pair, other: Pair): TimeConflict => ({
  place,
  recorded: `${one.recorded} and ${other.recorded}`,
  present: `${one.present} and ${other.present}`,
});

/** Days map one to one, so a fixed date cannot be today on only one of the runs. */
function dayConflict(pairs: Pair[]): TimeConflict | undefined {
  const fixed = new Map(pairs.flatMap((pair) => pair.fixedDays?.map((day) => [day, pair] as const) ?? []));
  for (const pair of pairs.filter(({ before, after, fixedDays }) => !fixedDays && before.day !== after.day)) {
    const other = fixed.get(pair.before.day) ?? fixed.get(pair.after.day);
    if (other) return conflictOf('a fixed date that is today on only one of the runs', pair, other);
  }
  return undefined;
}

/** Times of different texts may swap, because parallel work ends in any order. */
function reversalIn(pairs: Pair[]): TimeConflict | undefined {
  const byEnd = pairs.toSorted((a, b) => a.before.end - b.before.end);
  let [ended, latest] = [0, undefined as Pair | undefined];
  for (const pair of pairs.toSorted((a, b) => a.before.start - b.before.start)) {
    for (let earlier = byEnd[ended]; earlier && earlier.before.end <= pair.before.start; earlier = byEnd[++ended])
      if (!latest || earlier.after.start > latest.after.start) latest = earlier;
    if (latest && latest.after.start >= pair.after.end && !(latest.fixedDays && pair.fixedDays))
      return conflictOf('two times that have changed their order', latest, pair);
  }
  return undefined;
}

/** The requests must have one shape. `wasReplied` says whether a reply of this take has held a text. */
export function timeConflict(
  recorded: Side<Scan>,
  present: Side<Scan>,
  wasReplied: (text: string) => boolean,
): TimeConflict | undefined {
  const pairs = pairsOf(recorded, present, wasReplied);
  let conflict = dayConflict(pairs);
  for (const own of grouped(pairs, ({ text }) => text).values()) conflict ??= own[1] && reversalIn(own);
  return conflict;
}
