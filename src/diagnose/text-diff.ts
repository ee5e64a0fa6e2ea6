import type { Span } from '../core/edit.js';
import { lazy } from '../core/lazy.js';
import type { Slot } from '../match/slots.js';

const diff = lazy<typeof import('diff')>('diff');

export interface SlottedText {
  text: string;
  slots: readonly Slot[];
}

/** A span of the recorded text, and the span of the present text that replaces it. */
export type Swap = readonly [Span, Span];

interface DiffToken extends Span {
  text: string;
  slot?: Slot;
}

/** `count` items from `at` on are replaced by the other list's items from `from` to `to`. */
export interface Hunk {
  at: number;
  count: number;
  from: number;
  to: number;
}

const CLAUSE = /[^\n,]+[\n,]?|[\n,]/g;
const WORD = /\d+(?:\.\d+)+(?:e-?\d+)?\w*|[\p{L}\p{M}\p{N}_]+|\s+|\S/gu;
const MOST_EDITS = 300;
/** A longer stretch that differs throughout is not taken apart into words. */
const LONGEST_REFINED = 20_000;

/** The slots inside a span, and between them what `unit` matches. */
function tokensOf({ text, slots }: SlottedText, span: Span, unit: RegExp): DiffToken[] {
  const tokens: DiffToken[] = [];
  let { start } = span;
  const upTo = (end: number): void => {
    for (const part of text.slice(start, end).match(unit) ?? []) {
      tokens.push({ text: part, start, end: start + part.length });
      start += part.length;
    }
  };
  for (const slot of slots) {
    if (slot.start < span.start || slot.end > span.end) continue;
    upTo(slot.start);
    tokens.push({ text: slot.value, start: slot.start, end: slot.end, slot });
    start = slot.end;
  }
  upTo(span.end);
  return tokens;
}

/** The places where two lists differ. Lists that have little in common are one hunk, which keeps this quick. */
export function hunksOf<T>(a: T[], b: T[], isSame: (x: T, y: T) => boolean, maxEditLength = MOST_EDITS): Hunk[] {
  let head = 0;
  let tail = 0;
  const shortest = Math.min(a.length, b.length);
  while (head < shortest && isSame(a[head] as T, b[head] as T)) head++;
  while (head + tail < shortest && isSame(a.at(-1 - tail) as T, b.at(-1 - tail) as T)) tail++;
  const whole = { at: head, count: a.length - head - tail, from: head, to: b.length - tail };
  if (!whole.count && whole.to === head) return [];
  if (!whole.count || whole.to === head || (whole.count === 1 && whole.to === head + 1)) return [whole];
  const options = { comparator: isSame, maxEditLength };
  const changes = diff().diffArrays(a.slice(head, a.length - tail), b.slice(head, b.length - tail), options);
  if (!changes) return [whole];
  const hunks: Hunk[] = [];
  let [at, from] = [head, head];
  let open: Hunk | undefined;
  for (const { added, removed, count } of changes) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { at, count: 0, from, to: from };
      hunks.push(open);
    }
    if (!added) at += count;
    if (!removed) from += count;
    if (open) Object.assign(open, { count: at - open.at, to: from });
  }
  return hunks;
}

/** The span of the tokens from `from` to `to`; for none, the point where they would be. */
function spanOf(tokens: DiffToken[], from: number, to: number, whole: Span): Span {
  const start = tokens[from]?.start ?? whole.end;
  return { start, end: to > from ? (tokens[to - 1] as DiffToken).end : start };
}

/** Leaves out the whole words with which both stretches begin and end, as far as the nearest slot. */
function trimmed(a: SlottedText, b: SlottedText, [x, y]: Swap): Swap {
  const room = ({ slots }: SlottedText, { start, end }: Span): [number, number] => {
    const inside = slots.filter((slot) => slot.start >= start && slot.end <= end);
    return [(inside[0]?.start ?? end) - start, end - (inside.at(-1)?.end ?? start)];
  };
  const [[aHead, aTail], [bHead, bTail]] = [room(a, x), room(b, y)];
  const mostHead = Math.min(aHead, bHead);
  let [head, tail] = [0, 0];
  while (head < mostHead && a.text.charCodeAt(x.start + head) === b.text.charCodeAt(y.start + head)) head++;
  while (head && a.text[x.start + head - 1] !== ' ') head--;
  const mostTail = Math.min(aTail, bTail, x.end - x.start - head, y.end - y.start - head);
  while (tail < mostTail && a.text.charCodeAt(x.end - 1 - tail) === b.text.charCodeAt(y.end - 1 - tail)) tail++;
  while (tail && a.text[x.end - tail] !== ' ') tail--;
  return [
    { start: x.start + head, end: x.end - tail },
    { start: y.start + head, end: y.end - tail },
  ];
}

/** Where two texts differ: found by clause, then narrowed to words, so that a long text costs little. */
export function swapsOf(
  a: SlottedText,
  b: SlottedText,
  isSameSlot: (x: Slot, y: Slot) => boolean,
  mostEdits?: number,
): Swap[] {
  const isSame = (x: DiffToken, y: DiffToken): boolean =>
    x.slot && y.slot ? isSameSlot(x.slot, y.slot) : x.text === y.text;
  const compare = ([x, y]: Swap, unit: RegExp): Swap[] => {
    const [xs, ys] = [tokensOf(a, x, unit), tokensOf(b, y, unit)];
    const isVoid = (tokens: DiffToken[]): boolean => tokens.every(({ slot }) => slot?.kind === 'ignored');
    return hunksOf(xs, ys, isSame, mostEdits)
      .filter(({ at, count, from, to }) => !isVoid(xs.slice(at, at + count)) || !isVoid(ys.slice(from, to)))
      .map(({ at, count, from, to }) => [spanOf(xs, at, at + count, x), spanOf(ys, from, to, y)]);
  };
  const isLong = (swap: Swap): boolean => swap.some(({ start, end }) => end - start > LONGEST_REFINED);
  const all: Swap = [
    { start: 0, end: a.text.length },
    { start: 0, end: b.text.length },
  ];
  return compare(trimmed(a, b, all), CLAUSE).flatMap((coarse) => {
    const swap = trimmed(a, b, coarse);
    return isLong(swap) ? [swap] : compare(swap, WORD);
  });
}

const widthOf = ({ kind }: Slot): number => (kind === 'ignored' ? 0 : 1);

/**
 * A position in which each slot counts as one character, so that it is valid in every text of the same shape. An
 * ignored slot counts as none, so 0.5 is added to mean "just after it".
 */
export function toShapeOffset(slots: readonly Slot[], position: number): number {
  let offset = position;
  for (const slot of slots) if (slot.end <= position) offset -= slot.end - slot.start - widthOf(slot);
  return slots.some((slot) => slot.end === position && !widthOf(slot)) ? offset + 0.5 : offset;
}

export function fromShapeOffset(slots: readonly Slot[], offset: number): number {
  let position = offset;
  for (const slot of slots) {
    if (slot.start + widthOf(slot) / 2 < position) position += slot.end - slot.start - widthOf(slot);
  }
  return Math.floor(position);
}
