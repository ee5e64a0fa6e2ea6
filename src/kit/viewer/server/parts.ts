import type { Request } from '../../../core/exchange.js';
import { isItemList, isObject, type Json } from '../../../core/json.js';
import { Memo } from '../../../core/memo.js';
import { isOpaqueKey } from '../../../core/opaque-keys.js';
import { sumOf } from '../../../core/sum.js';
import { isEncoded } from '../../../core/text.js';

/** A body's messages, tools and settings. Turns share them by identity, so each can be worked on once. */
export function partsOf({ body }: Request): Json[] {
  if (!isObject(body)) return [body];
  const parts: Json[] = [];
  for (const value of Object.values(body)) for (const part of isItemList(value) ? value : [value]) parts.push(part);
  return parts;
}

const isLabel = (key: string): boolean => key === 'role' || key === 'type';

/** The strings in a value that a person could read. */
function wordsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return isEncoded(value) ? [] : [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => (isOpaqueKey(key) || isLabel(key) ? [] : wordsIn(child)));
}

const lengths = new Memo<number>();
export const charsOf = (part: Json): number => lengths.get(part, () => sumOf(wordsIn(part), ({ length }) => length));
