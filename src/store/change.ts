import type { Recording, Redacted } from '../core/exchange.js';

/** One edit of one trajectory. Making it twice is the same as making it once. */
export interface Change {
  cassette: string;
  file: string;
  /** Takes the place of the recording with its id or of the first one dropped, or else goes at the end. */
  put?: Redacted<Recording>;
  drop?: string[];
}

export function applyChange(
  recordings: readonly Redacted<Recording>[],
  { put, drop = [] }: Change,
): Redacted<Recording>[] {
  const goes = ({ id }: Recording): boolean => id === put?.id || drop.includes(id);
  const place = recordings.findIndex(goes);
  const kept = place < 0 ? [...recordings] : recordings.filter((recording) => !goes(recording));
  if (put) kept.splice(place < 0 ? kept.length : place, 0, put);
  return kept;
}
