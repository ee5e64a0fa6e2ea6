// Searches a text for the places where a labelled value may begin. `labelBefore` then says whether one does.
import { scanner } from '../core/edit.js';
import {
  AFTER_USER,
  ASSIGNMENT,
  ASSIGNS,
  ATTRIBUTES,
  BREAK,
  CURL_USER,
  matchAt,
  OPENINGS,
  QUOTE,
  TO_VALUE,
  TYPE,
} from './label-syntax.js';

const TO_FIELD = `(?:${TYPE} ?= ?|${ASSIGNMENT}|[*\`:]{0,3}| is:?|>)`;
/** Every label has one of these. They are found sooner by themselves than as the start of a long pattern. */
const STEM = /pass|pw|cre[td]|key|token|auth|login|ified/gi;
const AFTER_STEM = new RegExp(
  `[\\w-]{0,30}(?![\\w-])(?:${[
    `(?<=auth|login|credentials?)${AFTER_USER}`,
    `${TO_FIELD} ?(?:${OPENINGS.join('|')})`,
    `(?<=auth) [\\w.-]{1,11} `,
    `(?<=identified)(?: with \\w{1,30})? by ${QUOTE}`,
    `(?:${ASSIGNS}|${ATTRIBUTES}>|\\(${QUOTE}|${TO_VALUE})`,
  ].join('|')})(?=\\S{12}|\\w{1,11}\\\\{0,7}["'],)`,
  'iy',
);
const eachOptionEnd = scanner('-', new RegExp(`(?:-(?<= -)[pPa] ?${QUOTE}|${CURL_USER})(?=\\S{12})`, 'g'));
const eachInputEnd = scanner('<', new RegExp(`<<< ?${QUOTE}`, 'g'));

/** The places where a value may begin that is too short to make a long run, or has signs that break one. */
export function eachLabelEnd(text: string, found: (start: number, afterStem: string) => void): void {
  const atEnd = ({ 0: label, index }: RegExpExecArray): void => found(index + label.length, label);
  STEM.lastIndex = 0;
  while (STEM.test(text)) {
    const rest = matchAt(AFTER_STEM, text, STEM.lastIndex);
    if (!rest) continue;
    STEM.lastIndex = AFTER_STEM.lastIndex;
    atEnd(rest);
  }
  eachOptionEnd(text, atEnd);
  if (text.includes('<<<')) eachInputEnd(text, atEnd);
}

const TO_NEXT_ITEM = new RegExp(`[^\\s"',\\\\\\]]{1,4096}${QUOTE}(?:,(?:${BREAK}| )?|${BREAK}- )${QUOTE}`, 'y');

/** Where the next item of a list begins, if the one at `start` is not its last. */
export const nextItem = (text: string, start: number): number | undefined =>
  matchAt(TO_NEXT_ITEM, text, start) ? TO_NEXT_ITEM.lastIndex : undefined;
