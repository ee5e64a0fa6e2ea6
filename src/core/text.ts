import { isUtf8 } from 'node:buffer';
import { sharedStart } from './shared-start.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that a terminal would act on
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes recorded text safe to print: control characters are shown, not obeyed. */
export const printable = (text: string): string =>
  text.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

export const oneLine = (text: string): string => text.replaceAll('\n', '\\n').replaceAll('\r', '\\r');

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;

export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const percent = (share: number, decimals = 1): string => `${+(share * 100).toFixed(decimals)}%`;

/** Lower-case words joined by dashes, in any script. */
export const slug = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');

const ENCODING_BY_BOM: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** The length of a UTF-8 byte order mark, if the bytes begin with one. */
export const markLength = (bytes: Uint8Array): number =>
  bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;

/** Decodes a file as editors save it: UTF-8 with or without a byte order mark, or UTF-16 with one. */
export function decodeFile(bytes: Uint8Array, fatal = true): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // A `TextDecoder` that checks its input is several times slower.
  if (isUtf8(buffer)) return buffer.toString('utf8', markLength(bytes));
  return new TextDecoder(ENCODING_BY_BOM[`${bytes[0]},${bytes[1]}`] ?? 'utf-8', { fatal }).decode(bytes);
}

/** True for a long run of base64, such as an inline image. */
export const isEncoded = (text: string): boolean =>
  text.length > 2048 && /^(?:data:[^,]{0,100},)?[\w+/-]{256}/.test(text) && !text.includes(' ');

/** Words as they would have to be typed in a shell. */
export const shellWords = (words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

/** Two texts as a `-` and a `+` line, starting just before their first difference. */
export function firstDifference(before: string, after: string): string[] {
  const shared = sharedStart(before, after);
  const rest = (text: string): string =>
    clip(shared > 60 ? `…${text.slice(shared - 30).replace(/^[\udc00-\udfff]/, '')}` : text, 160);
  return [`- ${rest(before)}`, `+ ${rest(after)}`];
}

/** The first lines, and one that counts the rest. */
export const abridged = (lines: string[], most: number): string[] =>
  lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;

/** Copies a string. In V8 a slice keeps its whole parent string alive, and is slow as a map key. */
export const detached = (text: string): string => JSON.parse(JSON.stringify(text));
