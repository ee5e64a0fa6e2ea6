import { RepriseError } from '../../core/error.js';
import { flagOf } from '../config/options.js';

export type CountFlag = 'trials' | 'pass' | 'minConversations' | 'concurrency' | 'maxTokens' | 'last';

const MOST: Partial<Record<CountFlag, number>> = { trials: 1000, concurrency: 256 };

export function countOf(flags: Partial<Record<CountFlag, string>>, key: CountFlag): number | undefined {
  const [text, most] = [flags[key], MOST[key]];
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && !(most && Number(text) > most)) return Number(text);
  const range = most ? `to ${most}` : 'up';
  throw new RepriseError('bad_usage', `${flagOf(key)} must be a whole number from 1 ${range}, not "${text}".`);
}
