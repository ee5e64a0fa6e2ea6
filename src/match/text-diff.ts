import type { Span } from '../core/edit.js';
import { lazy } from '../core/lazy.js';
import { clip, oneLine } from '../core/text.js';
import type { Slot } from './slots.js';

const diff = lazy<typeof import('diff')>('diff');

/** A word, a run of spaces, a mark or a slot. */
export interface Token extends Span {
  text: string;
  slot?: Slot;
}

/** `count` items from `at` on give way to the other list's items from `from` to `to`. */
export interface Hunk {
  at: number;
  count: number;
  from: number;
  to: number;
}

const WORD = /\d+(?:\.\d+)+(?:e-?\d+)?\w*|[\p{L}\p{N}_]+|\s+|\S/gu;
const MOST_EDITS = 400;
const CONTEXT = 40;

export function tokensOf(text: string, slots: readonly Slot[]): Token[] {
  const tokens: Token[] = [];
  let start = 0;
  const wordsUpTo = (end: number): void => {
    for (const word of text.slice(start, end).match(WORD) ?? []) {
      tokens.push({ text: word, start, end: start + word.length });
      start += word.length;
    }
  };
  for (const slot of slots) {
    wordsUpTo(slot.start);
    if (slot.kind !== 'ignored') tokens.push({ text: slot.value, start: slot.start, end: slot.end, slot });
    start = slot.end;
  }
  wordsUpTo(text.length);
  return tokens;
}

/** The places where two lists differ. Lists that have little in common are one hunk, which keeps this quick. */
export function hunksOf<T>(a: T[], b: T[], isSame: (x: T, y: T) => boolean): Hunk[] {
  let head = 0;
  let tail = 0;
  const shortest = Math.min(a.length, b.length);
  while (head < shortest && isSame(a[head] as T, b[head] as T)) head++;
  while (head + tail < shortest && isSame(a.at(-1 - tail) as T, b.at(-1 - tail) as T)) tail++;
  const whole = { at: head, count: a.length - head - tail, from: head, to: b.length - tail };
  if (!whole.count && whole.to === head) return [];
  if (!whole.count || whole.to === head || (whole.count === 1 && whole.to === head + 1)) return [whole];
  const options = { comparator: isSame, maxEditLength: MOST_EDITS };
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
export function spanOf(tokens: Token[], from: number, to: number): Span {
  const start = tokens[from]?.start ?? tokens.at(-1)?.end ?? 0;
  return { start, end: to > from ? (tokens[to - 1] as Token).end : start };
}

/** A span with a few words around it, on one line. */
export function excerpt(text: string, { start, end }: Span): string {
  const before = text.slice(Math.max(0, start - CONTEXT), start);
  const after = text.slice(end, end + CONTEXT);
  const lead = start > CONTEXT ? `…${before.replace(/^\S*\s/, '')}` : before;
  const trail = end + CONTEXT < text.length ? `${after.replace(/\s\S*$/, '')}…` : after;
  return oneLine(lead + clip(text.slice(start, Math.min(end, start + 200)), 160) + trail);
}
