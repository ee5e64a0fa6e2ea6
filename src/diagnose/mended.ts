// Whether the recordings have caught up with a miss, as by `reprise accept`, a new recording or a checkout.
import type { Side } from '../match/comparison.js';
import type { CassetteIndex } from '../take/cassette-index.js';
import type { Miss, MissedRequest } from '../take/miss.js';
import type { Take } from '../take/take.js';

export function missedRequestOf(
  { index, options, cursors: { uses } }: Take,
  { print }: Side,
  miss: Miss,
): MissedRequest {
  const alike = index.alike(print).map(({ key }) => key);
  const nearest = miss.nearest?.key ?? '';
  const usesThen = uses.get(nearest) ?? 0;
  const isNearestReplayed = (): boolean => (uses.get(nearest) ?? 0) > usesThen;
  return { folder: index.cassette, rules: options.rules, shape: print.shape, alike, isNearestReplayed };
}

/** True if the cassette has got a recording of the request's shape since it missed. */
export function isMended({ shape, alike }: MissedRequest, index: CassetteIndex): boolean {
  index.loadAll();
  return index.entries().some(({ key, print }) => print.shape === shape && !alike.includes(key));
}
