import { type Json, tryParse } from '../core/json.js';

/** A tool call's arguments: `{}` if there are none, and the text itself if it is not JSON. */
export function parseArguments(text: string): Json {
  const value = tryParse(text.trim() || '{}');
  return value === undefined ? text : value;
}
