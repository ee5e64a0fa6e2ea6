/** Made-up keys in prose, such as `sk-xxxxxxxx` or `YOUR_API_KEY`, are not secrets. */
export const looksRandom = (text: string): boolean =>
  /\d/.test(text) || (/[a-z][A-Z]/.test(text) && /[A-Z][a-z]/.test(text));

const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
/** It has a vowel, and no letters in a row that English avoids. */
const WORD = /^(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiounb]j|[^aeiou][qxz])).{3,}$/i;
const NUMBER_IN_WORD = /[a-z]\d+(?=[a-z])|[A-Z]\d+(?=[A-Z](?![a-z]))/g;

/** Code about keys is full of these. None is short enough to turn up often by chance. */
const TERM =
  /sha(?:1|256|384|512)|base(?:32|58|64)|utf(?:8|16)|(?:ed|x|curve)(?:25519|448)|secp\d{3}[kr]1|(?:aes|rsa)(?:128|256|2048|4096)|pkcs\d\d?|pbkdf2|x509|oauth2|hmac|https?|json/gi;
const ACRONYM = /(?<![A-Z])(?:JW[EKST]|TLS|SSL|SSH|RSA|PEM)(?=[A-Z][a-z]{2}|$)/g;

/** True of a name, a slug or a path: words, with few numbers among their letters. */
function isWords(spelled: string): boolean {
  const text = spelled.replace(TERM, 'Term').replace(ACRONYM, 'Term');
  const pieces = text.match(PIECE) ?? [];
  const words = pieces.filter((piece) => WORD.test(piece));
  const letters = pieces.join('').length;
  const isReadable = words.join('').length >= 0.75 * letters && letters >= 3.5 * pieces.length;
  const isHex = /^[\da-f-]+$/i.test(text);
  return isReadable && !isHex && !text.match(NUMBER_IN_WORD)?.[/[^A-Za-z\d]/.test(text) ? 1 : 0];
}

/** A number, a date, an abbreviation, a version or a size, as in `20250929`, `gpt`, `v1`, `4o`, `70B` and `8x7b`. */
const SHORT_PART =
  /^(?:\d{1,8}|[a-z]{1,4}|[A-Z][a-z]{0,3}|[A-Z]{1,4}|(?:[A-Za-z]?[a-z]{0,3}|[A-Z]{2})\d{1,4}(?:x\d{1,2}|p\d)?[A-Za-z]?)$/;

/** True of a phrase, a slug or a model's name: each part is a word, a number or a version. */
export function readsAsName(text: string): boolean {
  if (/^(?:ft|arn):/.test(text)) return true;
  const parts = text.split(/[-_./:@, ]+/).filter(Boolean);
  const isWord = (part: string): boolean => /^[A-Za-z]{3,24}\d{0,4}$/.test(part) && isWords(part);
  // Licence keys and app passwords come in groups of one length.
  const isGrouped = parts.length > 2 && parts.every(({ length }) => length === parts[0]?.length);
  return /[a-z]/i.test(text) && parts.every((part) => isWord(part) || (!isGrouped && SHORT_PART.test(part)));
}

/** A contract's address, which is called a token. */
const ADDRESS = /^0x[\da-f]{40}$/i;

/** For places where an ordinary value may stand too, and a digit proves nothing. */
export const isGenerated = (text: string): boolean =>
  /[a-z]/i.test(text) && looksRandom(text) && !isWords(text.slice(0, 200)) && !ADDRESS.test(text) && !readsAsName(text);

/** The share of a text's letters and digits that are in words. A random draw has few, and seldom a long one. */
export function wordShare(text: string): number {
  const words = (text.match(PIECE) ?? []).filter((piece) => WORD.test(piece));
  const counted = words.filter((word) => word.length > 3 || !/\d/.test(text));
  return counted.join('').length / (text.replace(/[^A-Za-z0-9]/g, '').length || 1);
}
