import { LRUCache } from 'lru-cache';
import { escapePattern } from '../core/edit.js';
import type { Literal, Path } from './json-literals.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON allows none of them in a string
const STRING = /([^"\\\x00-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*)*)/.source;
const NUMBER = /(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/.source;
const NUMBER_AFTER_KEY = new RegExp(`(": ?)${NUMBER}`, 'y');
/** Longer frames are few, and could overflow a pattern's stack. */
const LONGEST_FRAME = 4096;

const patterns = new LRUCache<string, RegExp>({ max: 64, memoMethod: (source) => new RegExp(source) });

interface Blank {
  /** How much fixed text lies between the blank before and this one. */
  gap: number;
  /** The string's position among the frame's literals; undefined for a number. */
  literal?: number;
  spelling: string;
}

/**
 * A JSON frame with its strings and numbers left blank. Nearly every frame of a stream is laid out like the one
 * before it, and is then read with one pattern and not parsed.
 */
export class FrameLayout {
  readonly #blanks: Blank[] = [];
  readonly #pattern: RegExp;

  /** Values for which `isFixed` holds belong to the layout, like the keys. */
  static of(frame: string, literals: Literal[], isFixed: (path: Path) => boolean): FrameLayout | undefined {
    return frame.length > LONGEST_FRAME ? undefined : new FrameLayout(frame, literals, isFixed);
  }

  private constructor(frame: string, literals: Literal[], isFixed: (path: Path) => boolean) {
    let source = '^';
    let done = 0;
    const leave = (start: number, spelling: string, literal?: number): void => {
      source += escapePattern(frame.slice(done, start)) + (literal === undefined ? NUMBER : STRING);
      this.#blanks.push({ gap: start - done, literal, spelling });
      done = start + spelling.length;
    };
    for (const [index, { start, end, path, isKey }] of literals.entries()) {
      if (isFixed(path)) continue;
      NUMBER_AFTER_KEY.lastIndex = end;
      const [, colon = '', number] = NUMBER_AFTER_KEY.exec(frame) ?? [];
      if (!isKey) leave(start, frame.slice(start, end), index);
      else if (number) leave(end + colon.length, number);
    }
    this.#pattern = patterns.memo(`${source}${escapePattern(frame.slice(done))}$`);
  }

  /** False if the frame has another layout. `isRepeat` says that a string is as it was in the frame read before. */
  read(frame: string, found: (literal: number, start: number, spelling: string, isRepeat: boolean) => void): boolean {
    const match = frame.length > LONGEST_FRAME ? null : this.#pattern.exec(frame);
    if (!match) return false;
    let at = 0;
    for (let index = 0; index < this.#blanks.length; index++) {
      const blank = this.#blanks[index] as Blank;
      const spelling = match[index + 1] as string;
      at += blank.gap;
      if (blank.literal !== undefined) found(blank.literal, at, spelling, spelling === blank.spelling);
      blank.spelling = spelling;
      at += spelling.length;
    }
    return true;
  }
}
