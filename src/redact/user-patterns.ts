import { patternSpans } from '../core/edit.js';
import { tryParse } from '../core/json.js';

/**
 * The strings that patterns find in JSON texts. Redaction looks at each string by itself, where a pattern such as
 * `"pin":"(\w+)"` would not see the name.
 */
export function namedValues(patterns: RegExp[], jsonTexts: () => string[]): Set<unknown> | undefined {
  if (!patterns.length) return undefined;
  const found = jsonTexts().flatMap((text) =>
    patterns
      .flatMap((pattern) => patternSpans(pattern, text))
      .filter(({ start, end }) => text[start - 1] === '"' && text[end] === '"')
      .map(({ start, end }) => tryParse(text.slice(start - 1, end + 1))),
  );
  return new Set(found);
}
