// Where a list that holds a given position could begin and end.
import type { Span } from '../../core/edit.js';
import { type Anchor, anchorsOf } from './anchors.js';

/** A list with no `separator` stands in brackets. */
export interface ListTemplate extends Anchor {
  separator?: string;
}

const INLINE_SEPARATORS = [', ', '; ', ' | ', ',', ';', '|', '、', '，', ' '];
/** A full stop after the last item is no part of it. */
const INLINE_ENDS = ['.\n', '."', '. ', '"', ')', ''];
const MOST_NESTED = 4;
const LOOK_BACK = 20_000;
/** Such as `Failed:`. An item that moves past one has changed its meaning. */
const isHeading = (line: string): boolean => /[:：]\s*$/.test(line) || /^(?:#+ |[=-]{3})/.test(line);

function textBefore(text: string, start: number, walls: readonly Span[]): string {
  return start ? (anchorsOf(text, { start, end: start }, walls)[0]?.before ?? '') : '';
}

function inBrackets(text: string, position: number, walls: readonly Span[]): ListTemplate[] {
  const starts: number[] = [];
  let depth = 0;
  for (let at = position - 1; at >= Math.max(0, position - LOOK_BACK) && starts.length < MOST_NESTED; at--) {
    const sign = text[at] as string;
    if ('])}'.includes(sign)) depth++;
    else if ('[({'.includes(sign) && depth) depth--;
    else if ('[({'.includes(sign)) starts.push(at + 1);
  }
  // The outermost comes first: when its items move, all the lists inside them seem to change.
  return starts.reverse().map((start) => ({ before: textBefore(text, start, walls), after: '' }));
}

/** The lines around the position, as far as a heading or an empty line. */
function inLines(text: string, position: number, separator: string, walls: readonly Span[]): ListTemplate[] {
  if (!text.includes(separator)) return [];
  // In JSON text, the lines are those of one string.
  const opening = separator.startsWith('\\') ? text.slice(0, position).search(/"(?<!\\")(?:[^"\\]|\\.)*\\?$/) + 1 : 0;
  const above = text.slice(opening, position).split(separator).slice(0, -1);
  const below = text.slice(position).split(separator).slice(1);
  const isBound = (line: string): boolean => !line || isHeading(line);
  const bound = above.findLastIndex(isBound);
  const next = below.find(isBound);
  const after = next ? separator + (/^\W*\w*/.exec(next)?.[0] ?? '') : '';
  if (bound < 0) return [{ before: textBefore(text, opening, walls), after, separator }];
  const lastWithText = above.slice(0, bound + 1).findLastIndex(Boolean);
  const end = opening + above.slice(0, lastWithText + 1).join(separator).length;
  const breaks = '\n'.repeat(bound + 1 - Math.max(0, lastWithText));
  return [{ before: textBefore(text, end, walls) + breaks, after, separator }];
}

/** A list within one line: after a label, from the line's start, or from the word that differs. */
function inLine(text: string, position: number, walls: readonly Span[]): ListTemplate[] {
  const line = /(?:(?!\\n).)*$/.exec(text.slice(Math.max(0, position - 500), position))?.[0] ?? '';
  const lineStart = position - line.length;
  const afterLabel = /^.*(?:[:：=] *"?)/.exec(line)?.[0].length;
  const rest = text.slice(lineStart, position + 500);
  const [restOfLine] = rest.slice(line.length).split('\n');
  const ends = INLINE_ENDS.filter((end) => `${restOfLine}\n`.includes(end));
  return INLINE_SEPARATORS.filter((separator) => rest.includes(separator)).flatMap((separator) => {
    const firstItem = `${line}${separator}`.indexOf(separator, afterLabel);
    const offsets = [afterLabel ?? 0, line.lastIndexOf(' ', firstItem - 1) + 1];
    return offsets.flatMap((offset) => {
      const before = textBefore(text, lineStart + offset, walls);
      return ends.map((after) => ({ before, after, separator }));
    });
  });
}

/** The likeliest first. `walls` are spans that may differ, and so cannot be part of a template. */
export const listsAround = (text: string, position: number, walls: readonly Span[]): ListTemplate[] => [
  ...inBrackets(text, position, walls),
  ...[text.includes('\r\n') ? '\r\n' : '\n', '\\n'].flatMap((separator) => inLines(text, position, separator, walls)),
  ...inLine(text, position, walls),
];
