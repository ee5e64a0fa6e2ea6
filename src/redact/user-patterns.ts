import { eachMatch, groupSpans, type Span } from '../core/edit.js';
import { tryParse } from '../core/json.js';

export function patternSpans(patterns: RegExp[], text: string): Span[] {
  const spans: Span[] = [];
  for (const pattern of patterns) eachMatch(pattern, text, (match) => spans.push(...groupSpans(match)));
  return spans;
}

/**
 * The strings that patterns find in JSON texts. Redaction looks at each string by itself, where a pattern such as
 * `"pin":"(\w+)"` would not see the name.
 */
export function namedValues(patterns: RegExp[], jsonTexts: () => string[]): Set<unknown> | undefined {
  if (!patterns.length) return undefined;
  const found = jsonTexts().flatMap((text) =>
    patternSpans(patterns, text)
      .filter(({ start, end }) => text[start - 1] === '"' && text[end] === '"')
      .map(({ start, end }) => tryParse(text.slice(start - 1, end + 1))),
  );
  return new Set(found);
}
