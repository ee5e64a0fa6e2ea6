// A list in no fixed order is sorted on both sides before they are compared.
import { applyEdits, disjoint, type Edit, type Span } from '../../core/edit.js';
import { isSame } from '../../core/json.js';
import { findTimes } from '../clock.js';
import { findUuids } from '../slots.js';
import type { Template } from './template.js';

export interface ListInText {
  items: string[];
  end: number;
}

const OPENING = '[({';
const CLOSING = '])}';

/** The items between the bracket before `start` and its partner, split at its own commas. */
function bracketItems(text: string, start: number): ListInText | undefined {
  const items: string[] = [];
  let [from, depth, quote] = [start, 0, ''];
  for (let at = start; at < text.length; at++) {
    const sign = text[at] as string;
    if (sign === '\\') at++;
    else if (quote) quote = sign === quote ? '' : quote;
    else if (sign === '"' || (sign === "'" && !/\w/.test(text[at - 1] ?? ''))) quote = sign;
    else if (OPENING.includes(sign)) depth++;
    else if (depth) depth -= Number(CLOSING.includes(sign));
    else if (sign === ',' || CLOSING.includes(sign)) {
      items.push(text.slice(from, at).trim());
      from = at + 1;
      if (sign !== ',') return { items, end: at };
    }
  }
  return undefined;
}

/** Where a list with no brackets ends: before `after`, or else with its line, its paragraph or the text. */
function listEnd(text: string, start: number, separator: string, after = ''): number {
  const lineBreak = /\n|\\n/.exec(separator)?.[0];
  // In JSON text, a quote ends the string that holds the list.
  const limits = lineBreak ? [separator + lineBreak, ...(lineBreak === '\n' ? [] : ['"'])] : ['\n', '\\n'];
  const ends = [...limits, after].map((limit) => {
    let at = limit ? text.indexOf(limit, start) : -1;
    while (limit === '"' && at > 0 && text[at - 1] === '\\') at = text.indexOf(limit, at + 1);
    // A line break in a template also stands for the end of the text.
    const last = limit.replace(/\n$/, '');
    return at >= 0 ? at : text.length - (last !== limit && text.endsWith(last) ? last.length : 0);
  });
  const end = Math.min(...ends);
  return lineBreak && end > start && text.endsWith(lineBreak, end) ? end - lineBreak.length : end;
}

/** The list that begins at `start`. One with no `separator` stands in brackets. */
export function listFrom(text: string, start: number, separator?: string, after?: string): ListInText | undefined {
  if (!separator) return bracketItems(text, start);
  const end = listEnd(text, start, separator, after);
  return { items: text.slice(start, end).split(separator), end };
}

export const countForm = (items: readonly unknown[]): string => `${items.length} items`;

/** Whether a list has as many items as its template asks for. */
export const hasCount = ({ form }: Template, items: readonly unknown[]): boolean => !form || form === countForm(items);

/**
 * What may be noise that has no entry yet must decide the order as little as possible. So items are sorted first by
 * their words, then by their short numbers, and only then by the rest.
 */
const LEFT_OUT_OF_KEYS = [/[\w+/=.-]*(?:\d|[a-z][A-Z])[\w+/=.-]*/g, /[\w+/=.-]{6,}|[\d.]+ ?[mµn]?s\b/g];
/** Of a longer item, only the start has such keys. */
const KEYED_LENGTH = 2000;

/** Whether two lists have the same items in another order, where the items may hold noise of their own. */
export function isReordered(a: readonly string[], b: readonly string[]): boolean {
  const keysOf = (items: readonly string[], leftOut?: RegExp): string[] =>
    items.map((item) => (leftOut ? item.slice(0, KEYED_LENGTH).replace(leftOut, '') : item));
  return (
    a.length === b.length &&
    [undefined, ...LEFT_OUT_OF_KEYS].some((leftOut) => {
      const [xs, ys] = [keysOf(a, leftOut), keysOf(b, leftOut)];
      return !isSame(xs, ys) && isSame(xs.sort(), ys.sort());
    })
  );
}

/** `noise` finds the values that differ between runs, and so must not decide the order. */
export function sortedItems<T>(items: readonly T[], textOf: (item: T) => string, noise: (text: string) => Span[]): T[] {
  const keyed = items.map((item) => {
    const text = textOf(item);
    const spans = disjoint<Span>([...noise(text), ...findUuids(text), ...findTimes(text)]);
    const steady = applyEdits(
      text,
      spans.map(({ start, end }) => ({ start, end, text: '0'.repeat(6) })),
    );
    const keys = LEFT_OUT_OF_KEYS.map((pattern) => steady.slice(0, KEYED_LENGTH).replace(pattern, ''));
    return { item, key: [...keys, steady, text].join('\0') };
  });
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
}

/** Each list that the template finds in a text, with where it starts. */
export const listsIn = (text: string, template: Template, separator?: string): (ListInText & Span)[] =>
  disjoint(
    template.find(text).flatMap(({ start }) => {
      const list = listFrom(text, start, separator, template.after);
      return list && list.items.length > 1 && hasCount(template, list.items) ? [{ ...list, start }] : [];
    }),
  );

export function withListsSorted(
  text: string,
  template: Template,
  separator: string | undefined,
  noise: (text: string) => Span[],
): string {
  const edits = listsIn(text, template, separator).map(
    ({ start, end, items }): Edit => ({ start, end, text: sortedItems(items, String, noise).join(separator ?? ', ') }),
  );
  return applyEdits(text, edits);
}

/** What stands before `{list}` in the template for a list of JSON values, as opposed to one in a text. */
export const listKey = (key: string): string => `"${key}":[`;
