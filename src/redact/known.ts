import { eachMatch, escapePattern, occurrences } from '../core/edit.js';
import { tryParse } from '../core/json.js';
import { type Found, fillsRun } from './shapes.js';

/** A secret that has been seen as one. */
export interface Known {
  secret: string;
  variable?: string;
  /** Its spellings, if it has a character that some encoder would escape. */
  pattern?: RegExp;
  /** It can stand only in a text's long runs. */
  isRun?: boolean;
  tail: string;
}

const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot' };
/** V8 cannot compile a pattern for a much longer one. */
const LONGEST_SPELLED = 4096;

const MOST_KNOWN = 256;

/** Makes room in the middle, so that cookies or tokens that rotate cannot push out the keys that came first. */
export const withRoom = (list: Known[]): Known[] =>
  list.length < MOST_KNOWN ? list : list.toSpliced(MOST_KNOWN / 2, 1);

const hex = (code: number, digits: number): string =>
  code
    .toString(16)
    .padStart(digits, '0')
    .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);

/** Encoders differ in what they escape (PHP `/`, .NET `+`, Go `&`, Python `é`), so each character may be or not. */
function spellings(character: string): string {
  const units = character.split('').map((unit) => `\\\\{1,4}u${hex(unit.charCodeAt(0), 4)}`);
  const all = [
    [...Buffer.from(character)].map((byte) => `%${hex(byte, 2)}`).join(''),
    units.join(''),
    character in ENTITIES && `&${ENTITIES[character]};`,
    character in SHORT_ESCAPES && `\\\\{1,4}${SHORT_ESCAPES[character]}`,
    /["'/]/.test(character) && `\\\\{1,7}${character}`,
    character === '\\' && '\\\\{4}|\\\\{2}',
    character === ' ' && '\\+',
    escapePattern(character),
  ];
  return `(?:${all.filter(Boolean).join('|')})`;
}

const isSpelled = (secret: string): boolean => /[^\w.-]/.test(secret) && secret.length <= LONGEST_SPELLED;

/** A part that every spelling has. From a character that is rare in prose on, it is found several times sooner. */
export function tailOf(secret: string): string {
  const plain = isSpelled(secret) ? secret.split(/[^\w-]/).reduce((a, b) => (b.length > a.length ? b : a)) : secret;
  return plain.replace(/^[a-z]+(?=[^a-z].{3})/, '');
}

export function known(secret: string, variable?: string): Known {
  const tail = tailOf(secret);
  if (!isSpelled(secret)) return { secret, variable, tail, isRun: fillsRun(secret) };
  return { secret, variable, tail, pattern: new RegExp(secret.replace(/[^\w-]/gu, spellings), 'g') };
}

/** `runs` has at least the long runs of the text. */
export function findKnown(
  text: string,
  runs: string,
  { secret, variable, pattern, isRun, tail }: Known,
  found: Found[],
): void {
  if (text.length < secret.length || !(isRun ? runs : text).includes(tail)) return;
  const add = (start: number, end: number): void =>
    void found.push({ start, end, kind: 'credential', variable, secret });
  if (pattern) eachMatch(pattern, text, ({ 0: match, index }) => add(index, index + match.length));
  else for (const { start, end } of occurrences(text, secret)) add(start, end);
}

/** A secret that was escaped for JSON keeps its one placeholder, as write-back escapes it again for where it lands. */
export function unescaped(spelled: string, secret?: string): string {
  return secret && tryParse(`"${spelled}"`) === secret ? secret : spelled;
}
