import { endOf } from '../../../core/exchange.js';
import { addTo } from '../../../core/grouped.js';
import { numberAt } from '../../../core/json.js';
import type { Entry } from '../../../take/entry.js';

/** Calls that are sent together often begin in the same millisecond, and clients count their ids up. */
const byStart = ({ recording: a }: Entry, { recording: b }: Entry): number =>
  a.world.now - b.world.now || (numberAt(a.request.body, 'id') ?? 0) - (numberAt(b.request.body, 'id') ?? 0);

function slowerEqualCalls(equal: readonly Entry[]): Map<Entry, Entry[]> {
  const found = new Map<Entry, Entry[]>();
  const sent: Entry[] = [];
  const overtook = (quick: Entry | undefined, slow: Entry): boolean =>
    !!quick && byStart(slow, quick) < 0 && quick.world.now <= endOf(slow.recording);
  for (const entry of equal) {
    let place = sent.length;
    while (overtook(sent[place - 1], entry)) addTo(found, sent[--place] as Entry, entry);
    sent.splice(place, 0, entry);
  }
  for (const slower of found.values()) slower.sort(byStart);
  return found;
}

const known = new WeakMap<readonly Entry[], { length: number; found: Map<Entry, Entry[]> }>();

/**
 * A file has calls in the order in which they ended. Of the `equal` ones, this gives those that were sent before
 * `entry` and ended after it, the earliest first.
 */
export function sentBefore(entry: Entry, equal: readonly Entry[]): readonly Entry[] {
  if (equal.length < 2) return [];
  if (known.get(equal)?.length !== equal.length)
    known.set(equal, { length: equal.length, found: slowerEqualCalls(equal) });
  return known.get(equal)?.found.get(entry) ?? [];
}
