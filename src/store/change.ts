import type { Recording, Redacted } from '../core/exchange.js';

/** One edit of one trajectory. Making it twice is the same as making it once. */
export interface Change {
  cassette: string;
  file: string;
  /** Takes the place of the recording with its id or of the first one dropped, or else goes at the end. */
  put?: Redacted<Recording>;
  drop?: string[];
}

export function applyChanges(
  recordings: readonly Redacted<Recording>[],
  changes: readonly Change[],
): Redacted<Recording>[] {
  const list: (Redacted<Recording> | undefined)[] = [...recordings];
  const places = new Map(changes.length ? recordings.map(({ id }, place) => [id, place]) : []);
  for (const { put, drop = [] } of changes) {
    let first = list.length;
    for (const id of put ? [put.id, ...drop] : drop) {
      const place = places.get(id);
      if (place === undefined) continue;
      places.delete(id);
      list[place] = undefined;
      first = Math.min(first, place);
    }
    if (!put) continue;
    list[first] = put;
    places.set(put.id, first);
  }
  return list.filter((recording) => !!recording);
}
