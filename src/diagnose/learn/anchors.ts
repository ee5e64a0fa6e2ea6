// The text around a value, by which a template finds it again.
import type { Span } from '../../core/edit.js';
import { HOLE, LINE_BREAK } from '../../match/scoped/template.js';
import { ESCAPE } from './align.js';

/** A line break at the outer end of either also stands for the start or the end of the text. */
export interface Anchor {
  before: string;
  after: string;
}

const REACH = 120;
const MOST_WORDS = 4;
const BREAK = new RegExp(LINE_BREAK);
const UNIT = new RegExp(String.raw`${ESCAPE}|([\p{L}\p{M}\p{N}_]+)|[ \t]+|[^]`, 'gu');

/** The text on one side of a value, from the value outwards: with its first word, with two words, and so on. */
function stretches(units: RegExpExecArray[], reachesEdge: boolean): string[][] {
  const all = units.map(([unit]) => unit);
  // A number is no word: it may be a count that changes.
  const ends = units.flatMap(([, word], index) => (word && /\p{L}/u.test(word) ? index + 1 : []));
  const found = ends.slice(0, MOST_WORDS).map((end) => all.slice(0, /["']/.test(all[end] ?? '') ? end + 1 : end));
  return ends.length < MOST_WORDS ? [...found, reachesEdge ? [...all, '\n'] : all] : found;
}

/** The text between a value and the nearest line break, wall or literal hole, on either side. */
function roomAround(text: string, { start, end }: Span, walls: readonly Span[]): [string[][], string[][]] {
  let [from, to] = [Math.max(0, start - REACH), Math.min(text.length, end + REACH)];
  for (const wall of walls) {
    if (wall.end <= start && wall.start < start) from = Math.max(from, wall.end);
    if (wall.start >= end && wall.end > end) to = Math.min(to, wall.start);
  }
  const [linesBefore, linesAfter] = [text.slice(from, start).split(BREAK), text.slice(end, to).split(BREAK)];
  const [before = '', after = ''] = [linesBefore.at(-1)?.split(HOLE).at(-1), linesAfter[0]?.split(HOLE)[0]];
  const startsLine = before === linesBefore.at(-1) && (linesBefore.length > 1 || from === 0);
  const endsLine = after === linesAfter[0] && (linesAfter.length > 1 || to === text.length);
  return [
    stretches([...before.matchAll(UNIT)].reverse(), startsLine).map((units) => units.toReversed()),
    stretches([...after.matchAll(UNIT)], endsLine),
  ];
}

const hasWord = (units: string[] = []): boolean => units.some((unit) => /^[\p{L}\p{N}_]*\p{L}/u.test(unit));

/**
 * The anchors for a span, from the shortest on. The shortest has the word before the value and the sign after it, or
 * the word after it if none stands before. `walls` are spans that may differ, and so bound an anchor.
 */
export function anchorsOf(text: string, span: Span, walls: readonly Span[], needsWordAfter = false): Anchor[] {
  const [befores, afters] = roomAround(text, span, walls);
  const sign = afters[0]?.slice(0, 1) ?? [];
  const tails = hasWord(befores[0]) && !needsWordAfter ? [sign, ...afters] : afters;
  const joined = (all: string[][], index: number): string => all[Math.min(index, all.length - 1)]?.join('') ?? '';
  return Array.from({ length: 2 * MOST_WORDS + 1 }, (_, step) => ({
    before: joined(befores, step >> 1),
    after: joined(tails, (step + 1) >> 1),
  }));
}
