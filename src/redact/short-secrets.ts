// A short secret such as `admin` is an ordinary word too, so it is hidden only as the whole value of a credential's field.
import { occurrences } from '../core/edit.js';
import type { Known } from './known.js';
import { isSecretField } from './label-names.js';
import { isCredentialField } from './labels.js';
import type { Found } from './shapes.js';

/** A sentence may end with the value. */
const VALUE_END = /[.!?]{0,3}(?:$|[\s"'`)]|\\[nr"\\])|[&;,<@}\]|]/y;

/** `field` is the name under which the text stands in JSON. */
export function findShort(text: string, field: string, { secret, variable, pattern, tail }: Known): Found[] {
  if (!text.includes(tail)) return [];
  const spans = pattern
    ? [...text.matchAll(pattern)].map(({ 0: match, index }) => ({ start: index, end: index + match.length }))
    : occurrences(text, secret);
  return spans
    .filter(({ start, end }) => {
      if (end - start === text.length) return isSecretField(field);
      VALUE_END.lastIndex = end;
      // Between quotes, the value goes on after a space.
      const isWhole = /["']/.test(text[start - 1] ?? '') ? /["'\\]/.test(text[end] ?? '') : VALUE_END.test(text);
      return isWhole && isCredentialField(text, { start, end });
    })
    .map((span) => ({ ...span, kind: 'credential', variable, secret }));
}
