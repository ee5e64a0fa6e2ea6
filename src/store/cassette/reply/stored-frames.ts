// A reply's frames are stored as templates, in which `${NAME}` is a hole. docs/cassette-format.md lists the holes.
import type { Json } from '../../../core/json.js';

export interface StoredFrames {
  /** What the model said, by name. A long text is a list of lines. */
  texts?: Record<string, string | string[]>;
  /** For each text that came in pieces, the lengths of all but the last, in code points. */
  cuts?: Record<string, string>;
  /** The characters that the provider escapes in those texts although JSON does not ask it. */
  escapes?: string[];
  /** Lists of values, by name, of which each hole takes the next. A text is a list with `|` between its values. */
  values?: Record<string, string | string[]>;
  /** Stretches of the frames, by name, such as an id. */
  parts?: Record<string, Json>;
  /** How many frames each template stands for, if not one. */
  repeats?: string;
  frames: string[];
}

export const HOLE = /\$\{([^}]*)\}/;
export const hole = (name: string | number): string => `\${${name}}`;
/** Follows a text's name: its next piece, or the text as JSON of its own and not inside a string. */
export const [NEXT, AS_JSON] = [':next', ':json'];
/** The hole for a frame's position in the reply. */
export const POSITION = '#';
/** Among the `escapes`. */
export const NON_ASCII = 'non-ASCII';

/** The template for a text with no holes. */
export const withoutHoles = (text: string): string => text.replaceAll('${', hole(''));

export const SURROGATE = /[\ud800-\udfff]/;

/** Gives the function that spells a text inside a JSON string, as a provider with these `escapes` does. */
export function spellerFor(escapes: readonly string[] = []): (text: string) => string {
  const spell = (text: string): string => JSON.stringify(text).slice(1, -1);
  if (!escapes.length) return spell;
  const code = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const units = escapes.map((each) => (each === NON_ASCII ? '\\u0080-\\uffff' : code(each)));
  const pattern = new RegExp(`[${units.join('')}]`, 'g');
  return (text) => spell(text).replace(pattern, (unit) => (unit === '/' ? '\\/' : code(unit)));
}

export function repeatsOf({ repeats = '', frames }: Pick<StoredFrames, 'repeats' | 'frames'>): number[] {
  const counts = repeats.split(' ');
  return frames.map((_, index) => Number(counts[index] || 1));
}
