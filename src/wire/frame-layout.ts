import { LRUCache } from 'lru-cache';
import { escapePattern, type Span } from '../core/edit.js';
import type { Literal, Path } from './json-literals.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON allows none of them in a string
const STRING = /([^"\\\x00-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*)*)/.source;
const NUMBER = /(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/.source;
const NUMBER_AFTER_KEY = new RegExp(`(": ?)${NUMBER}`, 'y');
/** Longer frames are few, and could overflow a pattern's stack. */
const LONGEST_FRAME = 4096;

const patterns = new LRUCache<string, RegExp>({ max: 64, memoMethod: (source) => new RegExp(source) });

/** Anthropic pads each frame with some spaces before its last brace. */
const PADDING = /(?<![ \n])( *)\}\s*$/;

/** Bedrock's InvokeModel pads the wrapper of each event with the start of the alphabet. */
const WRAPPER_PADDING = /(?<="p": ?")[A-Za-z0-9]*(?=")/;

/** A string, a number or padding, with its span in the frame that it was found in. */
interface Blank extends Span {
  pattern: string;
  /** The string's position among the frame's literals; undefined for a number or padding. */
  literal?: number;
  spelling: string;
}

/** In order. Values for which `isFixed` holds are no blanks. */
export function blanksIn(frame: string, literals: Literal[], isFixed: (path: Path) => boolean): Blank[] {
  const blanks: Blank[] = [];
  const add = (start: number, spelling: string, pattern: string, literal?: number): void =>
    void blanks.push({ start, end: start + spelling.length, pattern, literal, spelling });
  const wrapper = WRAPPER_PADDING.exec(frame.slice(0, literals[0]?.start ?? 0));
  if (wrapper) add(wrapper.index, wrapper[0], '([A-Za-z0-9]*)');
  for (const [index, { start, end, path, isKey }] of literals.entries()) {
    if (isFixed(path)) continue;
    NUMBER_AFTER_KEY.lastIndex = end;
    const [, colon = '', number] = NUMBER_AFTER_KEY.exec(frame) ?? [];
    if (!isKey) add(start, frame.slice(start, end), STRING, index);
    else if (number) add(end + colon.length, number, NUMBER);
  }
  const done = Math.max(literals.at(-1)?.end ?? 0, blanks.at(-1)?.end ?? 0);
  const padding = PADDING.exec(frame.slice(done));
  if (padding) add(done + padding.index, padding[1] as string, '( *)');
  return blanks;
}

/**
 * A JSON frame with its strings and numbers left blank. Nearly every frame of a stream is laid out like the one
 * before it, and is then read with one pattern and not parsed.
 */
export class FrameLayout {
  readonly blanks: Blank[];
  readonly #pattern: RegExp;

  /** Values for which `isFixed` holds belong to the layout, like the keys. */
  static of(frame: string, literals: Literal[], isFixed: (path: Path) => boolean): FrameLayout | undefined {
    return frame.length > LONGEST_FRAME ? undefined : new FrameLayout(frame, literals, isFixed);
  }

  private constructor(frame: string, literals: Literal[], isFixed: (path: Path) => boolean) {
    this.blanks = blanksIn(frame, literals, isFixed);
    let [source, done] = ['^', 0];
    for (const { start, end, pattern } of this.blanks) {
      source += escapePattern(frame.slice(done, start)) + pattern;
      done = end;
    }
    this.#pattern = patterns.memo(`${source}${escapePattern(frame.slice(done))}$`);
  }

  /** Its groups are the spellings of the blanks. Null if the frame has another layout. */
  match(frame: string): RegExpExecArray | null {
    return frame.length > LONGEST_FRAME ? null : this.#pattern.exec(frame);
  }

  /** False if the frame has another layout. `isRepeat` says that a string is as it was in the frame read before. */
  read(frame: string, found: (literal: number, start: number, spelling: string, isRepeat: boolean) => void): boolean {
    const match = this.match(frame);
    if (!match) return false;
    // How much longer this frame's blanks have been so far.
    let shift = 0;
    for (let index = 0; index < this.blanks.length; index++) {
      const blank = this.blanks[index] as Blank;
      const spelling = match[index + 1] as string;
      if (blank.literal !== undefined) found(blank.literal, blank.start + shift, spelling, spelling === blank.spelling);
      blank.spelling = spelling;
      shift += spelling.length - (blank.end - blank.start);
    }
    return true;
  }
}
