import { applyEdits, type Edit } from '../core/edit.js';
import type { Json } from '../core/json.js';
import { closingQuote } from './json-literals.js';

/** A number that a double cannot hold is kept as a string with this prefix, which no formatter will round. */
export const EXACT_NUMBER = '\0number:';

/** One spelling for each value: `1.50e2` and `150` are both `15e1`. */
function normal(literal: string): string {
  const [, sign, whole, fraction = '', exponent = '0'] = /^(-?)(\d*)\.?(\d*)(?:e([+-]?\d+))?/i.exec(
    literal,
  ) as string[];
  const digits = `${whole}${fraction}`.replace(/^0+/, '');
  let length = digits.length;
  while (digits[length - 1] === '0') length--;
  if (!length) return '0';
  const power = BigInt(exponent) + BigInt(digits.length - length - fraction.length);
  if (power >= 0 && power <= 30) return sign + digits.slice(0, length) + '0'.repeat(Number(power));
  return `${sign}${digits.slice(0, length)}e${power}`;
}

function fitsDouble(literal: string): boolean {
  const number = Number(literal);
  return String(number) === literal || (Number.isFinite(number) && normal(literal) === normal(String(number)));
}

/** `JSON.parse` with no loss of number precision. */
export function parseExactly(text: string): Json {
  const value = JSON.parse(text);
  const edits: Edit[] = [];
  // Strings are skipped by hand: a pattern for a whole one overflows the stack on megabytes of escapes.
  const quoteOrNumber = /"|-?\d[\d.]*(?:[eE][+-]?\d+)?/g;
  for (let match = quoteOrNumber.exec(text); match; match = quoteOrNumber.exec(text)) {
    const [token] = match;
    if (token === '"') quoteOrNumber.lastIndex = closingQuote(text, match.index + 1) + 1;
    else if (!fitsDouble(token)) {
      edits.push({
        start: match.index,
        end: quoteOrNumber.lastIndex,
        text: JSON.stringify(EXACT_NUMBER + normal(token)),
      });
    }
  }
  return edits.length ? JSON.parse(applyEdits(text, edits)) : value;
}

/** Undefined if the text is not JSON. */
export function tryParseExactly(text: string): Json | undefined {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

/** The inverse of `parseExactly`. */
export const stringifyExactly = (value: Json): string =>
  JSON.stringify(value).replace(/"\\u0000number:([^"]+)"/g, '$1');
