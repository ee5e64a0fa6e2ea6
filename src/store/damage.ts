import { messageOf, RepriseError } from '../core/error.js';
import { NewerFormat } from './cassette/format.js';
import type { Change } from './change.js';

/** The error for an unreadable trajectory. `remedy` is the advice, unless the file only has a newer format. */
export function damageAt(location: string, error: unknown, remedy: string): RepriseError {
  const advice = error instanceof NewerFormat ? 'Update reprise-proxy.' : remedy;
  const message = `${location} cannot be read: ${messageOf(error)}. It was left as it is. ${advice}`;
  return new RepriseError('cassette_damaged', message);
}

/** Redirects a change to `more-FILE`, as a file that was damaged after we had read it must not be overwritten. */
export const toFallbackFile = (change: Change): Change => ({ ...change, file: `more-${change.file}` });
