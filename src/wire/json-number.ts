import type { Json } from '../core/json.js';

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

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]*(?:[eE][+-]?\d+)?/g;

/** `JSON.parse` with no loss of number precision. */
export function parseExactly(text: string): Json {
  const value = JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) => {
    if (token[0] === '"' || String(Number(token)) === token) return token;
    const exact = normal(token);
    const survives = Number.isFinite(Number(token)) && exact === normal(String(Number(token)));
    return survives ? token : JSON.stringify(EXACT_NUMBER + exact);
  });
  return marked === text ? value : JSON.parse(marked);
}

/** The inverse of `parseExactly`. */
export const stringifyExactly = (value: Json): string =>
  JSON.stringify(value).replace(/"\\u0000number:([^"]+)"/g, '$1');
