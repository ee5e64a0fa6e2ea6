import { escapePattern } from '../core/edit.js';
import { areFreshTwins } from '../match/folders.js';

/** A pattern for two draws of one kind of name. */
export interface Drawn {
  source: string;
  /** True if the pattern is rare enough to need no word before it. */
  isDistinct: boolean;
}

const HEX = /^[0-9a-f]+$/;
/** Such as `readUInt32BE`. */
const IDENTIFIER = /^[A-Z]?[a-z]{3,}\d{0,3}(?:[A-Z]{1,2}[a-z]{2,}\d{0,3})+[A-Z]{0,4}$/;
const ULID = '[0-7][0-9A-HJKMNP-TV-Z]{25}';
/** Keeps `job_finished` from passing for `job_k3j9x0q2`. Few words have one of these, and nearly every draw does. */
const NO_WORD = '(?=[a-z_-]*[A-Z0-9jqxz])';
/** In a shell, Python and Node. */
const MKDTEMP_ENDINGS = ['[A-Za-z0-9]{10}', '[a-z0-9_]{8}', '[A-Za-z0-9]{6}'];

const bothFit = (source: string, a: string, b: string): boolean =>
  [a, b].every((text) => new RegExp(`^(?:${source})$`).test(text));

/** How often a text goes from letters to digits, or from small letters to capitals that begin no word. */
const turnsIn = (text: string): number =>
  text.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))/g)?.length ?? 0;

/** Two draws agree in few places, unlike `A100X1` and `A100X2`. Many ids begin with the time, so only the end counts. */
function areUnrelated(a: string, b: string): boolean {
  const length = Math.min(a.length, b.length, 8);
  return [...a.slice(-length)].filter((character, index) => character === b.at(index - length)).length * 2 <= length;
}

/** A pattern for two runs of random characters. */
function randomPart(a: string, b: string): string | undefined {
  const { length } = a;
  if (bothFit(ULID, a, b)) return ULID;
  if (length === b.length && length >= 4 && HEX.test(a + b) && turnsIn(a) + turnsIn(b))
    // An ObjectId ends in a counter, but its middle is drawn.
    return areUnrelated(a, b) || length === 24 ? `[0-9a-f]{${length}}` : undefined;
  if (length < 6 || !areUnrelated(a, b) || turnsIn(a) + turnsIn(b) < 4 || !turnsIn(a) || !turnsIn(b)) return undefined;
  if ((length < 16 && !/\d/.test(a + b)) || IDENTIFIER.test(a) || IDENTIFIER.test(b)) return undefined;
  // Math.random().toString(36) is not always as long.
  if (bothFit('[a-z0-9]{10,12}', a, b)) return `${NO_WORD}[a-z0-9]{8,13}`;
  if (length !== b.length) return undefined;
  if (length > 6 && bothFit('[a-z0-9]+', a, b)) return `${NO_WORD}[a-z0-9]{${length}}`;
  // A nanoid or a token may have `-` and `_`, though these two do not.
  const alphabet = length >= 10 || /[_-]/.test(a + b) ? '[\\w-]' : '[A-Za-z0-9]';
  return `${length >= 8 ? NO_WORD : ''}${alphabet}{${length}}`;
}

/** Unlike a counter or a year, a process id jumps. */
const arePids = (a: string, b: string): boolean =>
  bothFit('[1-9]\\d{1,6}', a, b) && Math.max(+a, +b) > 2100 && Math.abs(+a - +b) > 10;

/** The two names part by part, as in `build-4821-f3a9.log`. */
function byParts(a: string, b: string, mayHoldPid: boolean): Drawn | undefined {
  const [xs, ys] = [a.split(/([._-])/), b.split(/([._-])/)];
  if (xs.length !== ys.length) return undefined;
  const parts = xs.map((x, index) => {
    const y = ys[index] as string;
    if (x === y) return escapePattern(x);
    return mayHoldPid && arePids(x, y) ? '\\d{1,7}' : randomPart(x, y);
  });
  if (parts.includes(undefined)) return undefined;
  const source = parts.join('');
  const hasStem = xs[0] ? xs[0] === ys[0] : xs[2] === ys[2];
  // Longer hex with nothing before it is more often a checksum than an id.
  return { source, isDistinct: hasStem || source === ULID || bothFit('[0-9a-f]{12,24}', a, b) };
}

/** Two ids, such as `req_8fK2x9Qa` and `req_Zp01mN7c`. */
export function drawnId(a: string, b: string): Drawn | undefined {
  const prefix = /^(?:[a-z]{2,}[_-])+/.exec(a)?.[0] ?? '';
  const stem = b.startsWith(prefix) ? prefix : '';
  const [x, y] = [a.slice(stem.length), b.slice(stem.length)];
  const isNanoid = x.length === 21 && /[A-Z]/.test(x);
  const parts = isNanoid ? undefined : byParts(a, b, false);
  if (parts) return parts;
  // Words with hyphens between them are no id, however many numbers they hold.
  const rest = /[A-Z]/.test(x) && /[a-z]/.test(x) && !/[a-z]{6}/.test(x) ? randomPart(x, y) : undefined;
  return rest ? { source: stem + rest, isDistinct: !!stem } : undefined;
}

/** Two names that `mkdtemp` or `mkstemp` made up. */
function madeUp(a: string, b: string): Drawn | undefined {
  const suffix = /\.[a-z]{1,5}$/.exec(a)?.[0] ?? '';
  const [x, y] = [a.slice(0, a.length - suffix.length), b.slice(0, b.length - suffix.length)];
  for (const ending of areFreshTwins(x, y) ? MKDTEMP_ENDINGS : []) {
    const [, stem = '', drawn = ''] = new RegExp(`^(.*(?:[a-z]{2}[._-]|tmp))(${ending})$`, 'i').exec(x) ?? [];
    const source = escapePattern(stem) + ending + escapePattern(suffix);
    if (stem && bothFit(source, a, b) && areUnrelated(drawn, y.slice(stem.length))) return { source, isDistinct: true };
  }
  return undefined;
}

/** Two names of a file or a folder. */
export function drawnName(a: string, b: string, isInTemp: boolean): Drawn | undefined {
  const parts = byParts(a, b, isInTemp || /(?<![a-z])(?:te?mp|pid|sock|lock)(?![a-z])/i.test(a));
  // Hex and digits are narrower than what `mkdtemp` draws from.
  return parts && /\[0-9a-f\]|\\d/.test(parts.source) ? parts : (madeUp(a, b) ?? parts);
}
