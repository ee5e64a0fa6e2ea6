import { eachMatch, escapePattern, occurrences } from '../core/edit.js';
import { tryParse } from '../core/json.js';
import { type Found, fillsRun, type Runs } from './shapes.js';

/** A secret that has been seen as one. */
export interface Known {
  secret: string;
  variable?: string;
  /** Its spellings, if it has a character that some encoder would escape. */
  pattern?: RegExp;
  /** It can stand only in a text's long runs. */
  isRun?: boolean;
  /** Its end, from the first character that is rare in prose. That is found several times sooner than the whole. */
  tail?: string;
}

const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot' };
/** V8 cannot compile a pattern for a much longer one. */
const LONGEST_SPELLED = 4096;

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

export function known(secret: string, variable?: string): Known {
  if (!/[^\w.-]/.test(secret) || secret.length > LONGEST_SPELLED)
    return { secret, variable, isRun: fillsRun(secret), tail: secret.replace(/^[a-z]+(?=[^a-z].{3})/, '') };
  return { secret, variable, pattern: new RegExp(secret.replace(/[^\w-]/gu, spellings), 'g') };
}

export function findKnown(
  text: string,
  runs: Runs,
  { secret, variable, pattern, isRun, tail = '' }: Known,
  found: Found[],
): void {
  if (text.length < secret.length || !(isRun ? runs.joined : text).includes(tail)) return;
  const add = (start: number, end: number): void =>
    void found.push({ start, end, kind: 'credential', variable, secret });
  if (pattern) eachMatch(pattern, text, ({ 0: match, index }) => add(index, index + match.length));
  else for (const { start, end } of occurrences(text, secret)) add(start, end);
}

/** A secret that was escaped for JSON keeps its one placeholder, as write-back escapes it again for where it lands. */
export function unescaped(spelled: string, secret?: string): string {
  return secret && tryParse(`"${spelled}"`) === secret ? secret : spelled;
}
