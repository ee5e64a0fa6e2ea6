import type { Json } from '../core/json.js';
import { isRepeatable, kindOfMessage } from '../dialects/mcp.js';

/** True for a request that may change the server. Only such calls are kept in order. */
export const mayWrite = (message: Json, readOnly: boolean | undefined): boolean =>
  kindOfMessage(message) === 'call' && !readOnly;

/**
 * Which writes the result of a request may depend on. By the protocol a server announces a change to its tools or
 * prompts, so their lists depend only on the writes after which it did.
 */
export function dependenceOf(message: Json): 'none' | 'announced' | 'all' {
  const kind = kindOfMessage(message);
  if (kind === 'setup' || kind === 'neutral') return 'none';
  return kind === 'list' && isRepeatable(message) ? 'announced' : 'all';
}
