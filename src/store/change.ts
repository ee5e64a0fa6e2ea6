import type { Recording, Redacted } from '../core/exchange.js';

/** One edit of one trajectory. Making it twice is the same as making it once. */
export interface Change {
  cassette: string;
  file: string;
  /** Takes the place of the recording with its id or of the first one dropped, or else goes at the end. */
  put?: Redacted<Recording>;
  drop?: string[];
}

const idsIn = ({ put, drop = [] }: Change): string[] => (put ? [put.id, ...drop] : drop);

export function applyChanges(
  recordings: readonly Redacted<Recording>[],
  changes: readonly Change[],
): Redacted<Recording>[] {
  const list: (Redacted<Recording> | undefined)[] = recordings.slice();
  // This runs for each recording that is added to a long file, so it notes only the places that matter.
  const named = new Set(changes.flatMap(idsIn));
  const places = new Map<string, number>();
  for (let place = 0; place < recordings.length; place++) {
    const { id } = recordings[place] as Recording;
    if (named.has(id)) places.set(id, place);
  }
  for (const change of changes) {
    let first = list.length;
    for (const id of idsIn(change)) {
      const place = places.get(id);
      if (place === undefined) continue;
      places.delete(id);
      list[place] = undefined;
      first = Math.min(first, place);
    }
    if (!change.put) continue;
    list[first] = change.put;
    places.set(change.put.id, first);
  }
  return list.includes(undefined) ? list.filter((recording) => !!recording) : (list as Redacted<Recording>[]);
}
