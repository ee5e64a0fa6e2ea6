// One miss cannot show that a difference is noise, but it can show that `reprise learn` is worth running.
import type { Comparison } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { Difference } from '../differences.js';
import { changedTexts } from './changed-texts.js';
import { kindOf } from './kinds.js';
import { hasReorderedList } from './order.js';
import { varyingParts } from './parts.js';
import { unknownTimes } from './times.js';

const LONGEST_TEXT = 20_000;

/** `drawn` is a random string, an address or the present time. `measured` is a duration or the order of a list. */
export function signOfNoise(
  difference: Difference,
  comparison: Comparison<Fingerprint>,
): 'drawn' | 'measured' | undefined {
  const [changed] = changedTexts([difference], comparison);
  if (!changed || changed.recorded.length + changed.present.length > 2 * LONGEST_TEXT) return undefined;
  const { recorded, present } = changed;
  const variations = varyingParts(recorded, [present]);
  const holes = variations.flatMap((variation) => {
    const kind = kindOf(variation, recorded, () => false);
    return kind && !kind.needsConfirming ? kind.hole : [];
  });
  const hasTimeMoved = unknownTimes(recorded, comparison.recorded.world).some((time) =>
    variations.some(({ start, end }) => start < time.end && time.start < end),
  );
  if (hasTimeMoved || holes.includes('id') || holes.includes('address')) return 'drawn';
  return holes.length || (variations.length > 1 && hasReorderedList(recorded, present)) ? 'measured' : undefined;
}
