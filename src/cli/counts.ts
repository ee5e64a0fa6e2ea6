import { flagOf } from '../app/config/options.js';
import { RepriseError } from '../core/error.js';

export type Count = 'trials' | 'pass' | 'concurrency' | 'maxTokens' | 'last';

const MOST: Partial<Record<Count, number>> = { trials: 1000, concurrency: 256 };

export function countOf(flags: Partial<Record<Count, string>>, key: Count): number | undefined {
  const [text, most] = [flags[key], MOST[key]];
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && !(most && Number(text) > most)) return Number(text);
  const range = most ? `to ${most}` : 'up';
  throw new RepriseError('bad_usage', `${flagOf(key)} must be a whole number from 1 ${range}, not "${text}".`);
}
