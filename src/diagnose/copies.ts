import { shortHash } from '../core/digest.js';
import type { Recording } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';

/** Equal for a recording and the copies that earlier accepts made of it. */
export const originOf = ({ world, reply }: Recording): string => `${world.now} ${reply.times} ${reply.frames.join('')}`;

/**
 * Gives new ids to the `edited` recordings of one file, so that they can be stored beside their originals. A channel's
 * recordings refer to earlier ones by id, so all that follow an original are copied too, and refer to its copy.
 */
export function asCopies(edited: readonly Recording[], file: readonly Recording[]): Recording[] {
  const followers = new Map<string, Recording[]>();
  for (const recording of file) {
    const { after = [], answers = [] } = recording.channel ?? {};
    for (const id of after.concat(answers)) addTo(followers, id, recording);
  }
  const chosen = new Map(edited.map((recording) => [recording.id, recording]));
  for (const id of chosen.keys())
    for (const follower of followers.get(id) ?? []) if (!chosen.has(follower.id)) chosen.set(follower.id, follower);
  const inOrder = file.flatMap(({ id }) => chosen.get(id) ?? []);
  // The ids count up, like a take's. They derive from the edit, so that accepting twice adds no second copy.
  const stem = shortHash(JSON.stringify(edited.map(({ id, request }) => [id, request])), 10);
  const ids = new Map(inOrder.map(({ id }, place) => [id, stem + place.toString(16).padStart(6, '0')]));
  const renamed = (id: string): string => ids.get(id) ?? id;
  return inOrder.map(({ channel, ...recording }) => ({
    ...recording,
    id: renamed(recording.id),
    channel: channel && {
      ...channel,
      after: channel.after?.map(renamed),
      during: channel.during?.map(renamed),
      since: channel.since && renamed(channel.since),
      answers: channel.answers && renamed(channel.answers),
      branch: channel.branch && renamed(channel.branch),
    },
  }));
}
