import { applyEdits, disjoint, patternSpans } from '../../../../core/edit.js';
import type { World } from '../../../../core/exchange.js';
import { isObject, type Json, mapChildren, mapStrings } from '../../../../core/json.js';
import { findTimes, isNow } from '../../../../match/clock.js';
import type { Rules } from '../../../../match/rules.js';

/** A tool's response without the time of `world`, and without what the user's rules let differ. */
export function withoutNoise(response: Json, tool: string, world: World, rules: Rules): Json {
  if (!isObject(response) || !isObject(response.result)) return response;
  const blank = (text: string): string => {
    const clocks = findTimes(text).filter(({ start, end }) => isNow(text.slice(start, end), world));
    const ruled = [...rules.ignore, ...rules.bind].flatMap((pattern) => patternSpans(pattern, text));
    return applyEdits(
      text,
      disjoint([...clocks, ...ruled]).map((span) => ({ ...span, text: '0' })),
    );
  };
  const result = mapChildren(response.result, (value, key) =>
    key === 'content' || key === 'structuredContent'
      ? mapStrings(rules.scoped?.maskedResult(tool, value) ?? value, blank)
      : value,
  );
  return { ...response, result };
}
