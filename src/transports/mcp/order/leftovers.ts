// A call that is recorded again keeps its id, and recordings that were not made again may still name that id.
import { shortHash } from '../../../core/digest.js';
import type { Recording, Redacted } from '../../../core/exchange.js';
import { isRequest } from '../../../dialects/mcp.js';
import { eventsOf } from '../../../wire/event.js';

type Stored = Redacted<Recording>;

/** A recording as it was before a take, and as that take has saved it. */
export interface Replacement {
  old: Stored;
  fresh: Stored;
}

const afterOf = ({ channel }: Recording): string[] => channel?.after ?? [];
const placeOf = (recording: Recording): string => afterOf(recording).toSorted().join();
const questionsOf = ({ reply }: Recording): string =>
  JSON.stringify(eventsOf(reply).flatMap(({ data }) => (isRequest(data) ? [data] : [])));

/** The ids of recorded client answers whose question, a request of the server, has changed in the new recording. */
export function withoutQuestion(replaced: Map<string, Replacement>, leftovers: readonly Stored[]): string[] {
  return leftovers.flatMap(({ id, channel }) => {
    const asker = replaced.get(channel?.answers ?? '');
    return asker && questionsOf(asker.old) !== questionsOf(asker.fresh) ? id : [];
  });
}

/**
 * Say `read` was recorded after `write`, and `write` is recorded again after a new call. `read` would then seem to
 * follow that call too. So `read` is pointed at a copy of the old `write`. The copy's id comes from its place in the
 * order, so a second run makes no second copy.
 */
export function keptInPlace(replaced: Map<string, Replacement>, leftovers: readonly Stored[]): Stored[] {
  const copies = new Map<string, Stored>();
  const followsMoved = (recording: Stored): boolean => afterOf(recording).some((id) => copies.has(id));
  const followingCopies = (recording: Stored): Stored => {
    const { after, during } = recording.channel ?? {};
    const copyOf = (id: string): string => copies.get(id)?.id ?? id;
    return { ...recording, channel: { ...recording.channel, after: after?.map(copyOf), during: during?.map(copyOf) } };
  };
  // Each write is looked at after those that it names. A chain may be too long for recursion.
  const stack = leftovers.flatMap(afterOf);
  const seen = new Map<string, 'begun' | 'done'>();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    const { old, fresh } = replaced.get(id) ?? {};
    if (!old || !fresh || seen.get(id) === 'done') continue;
    if (!seen.has(id)) {
      seen.set(id, 'begun');
      stack.push(id, ...afterOf(old));
      continue;
    }
    seen.set(id, 'done');
    if (placeOf(old) === placeOf(fresh) && !followsMoved(old)) continue;
    const copy = followingCopies(old);
    copies.set(id, { ...copy, id: shortHash(`${id} ${placeOf(copy)}`, 16) });
  }
  return [...copies.values(), ...leftovers.filter(followsMoved).map(followingCopies)];
}
