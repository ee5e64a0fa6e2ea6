import { unescape as decodePercents } from 'node:querystring';
import { at, type Json, updateAt } from '../core/json.js';
import type { Rules } from './rules.js';

/** A cassette does not keep a request's content type, so a form is known by its syntax. */
const FIELD = /^[\w.~%[\]-]+=[\w.~%+*!'(),;:@/?$=[\]-]*$/;

const decoded = (text: string): string => decodePercents(text.replaceAll('+', ' '));

/** Only what would be ambiguous stays escaped, so that a pattern sees the text as the client wrote it. */
const spelled = (text: string): string => decoded(text).replace(/[%&=+]/g, encodeURIComponent);

/** A field such as `metadata[trace]` has the path `metadata.trace`, and one such as `tags[0]` the path `tags[0]`. */
function isIgnored(name: string, rules: Rules): boolean {
  const survives = (path: string[]): boolean => !!at(rules.strip(updateAt({} as Json, path, () => true)), ...path);
  return (
    !survives([name]) ||
    !survives(
      name
        .split(/[[\].]+/)
        .filter(Boolean)
        .slice(0, 32),
    )
  );
}

/** A URL-encoded form as rules see it: decoded, and without its ignored fields. Any other text stays as it is. */
export function formForRules(text: string, rules: Rules): string {
  const fields = text.split('&');
  if (!fields.every((field) => FIELD.test(field))) return text;
  return fields
    .map((field): [string, string] => [field.slice(0, field.indexOf('=')), field.slice(field.indexOf('=') + 1)])
    .filter(([name]) => !isIgnored(decoded(name), rules))
    .map(([name, value]) => `${spelled(name)}=${spelled(value)}`)
    .join('&');
}
