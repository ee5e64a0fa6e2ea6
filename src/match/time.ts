import type { Span } from '../core/edit.js';

/** A date or a timestamp in a text. */
export interface Time extends Span {
  /** Its spelling. Only times of one style can stand for each other. */
  style: string;
  /** Its parts as they are written, such as `y`, `m`, `d`, `h`, `min`, `s` and `offset`. */
  fields: Partial<Record<string, string>>;
}
