import { messageOf, RepriseError } from '../core/error.js';
import { NewerFormat } from './cassette/format.js';
import type { Change } from './change.js';

/** Says that a trajectory cannot be read. `remedy` is for one that is not merely of a newer format. */
export function damageAt(location: string, error: unknown, remedy: string): RepriseError {
  const advice = error instanceof NewerFormat ? 'Update reprise-proxy.' : remedy;
  const message = `${location} cannot be read: ${messageOf(error)}. It was left as it is. ${advice}`;
  return new RepriseError('cassette_damaged', message);
}

/** A file that was damaged after we had read it stays as it is, and its new recordings go beside it. */
export const besideDamage = (change: Change): Change => ({ ...change, file: `more-${change.file}` });
