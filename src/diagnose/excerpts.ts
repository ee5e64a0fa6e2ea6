import type { Span } from '../core/edit.js';
import type { Json } from '../core/json.js';
import type { Step } from '../core/step.js';
import { isEncoded, oneLine, plural } from '../core/text.js';
import { stringifyExactly } from '../wire/json-number.js';
import type { Swap } from './text-diff.js';

/** One difference, short enough for a line. A side that has nothing is undefined. */
export interface Excerpt {
  recorded?: string;
  present?: string;
}

const CONTEXT = 40;
const LONGEST = 160;

/** A cut may halve an emoji. */
const whole = (text: string): string => text.replace(/\p{Surrogate}/gu, '');

function shortened(text: string): string {
  if (text.length <= LONGEST) return text;
  return `${whole(text.slice(0, 100))} …[${plural(text.length - 130, 'character')}]… ${whole(text.slice(-30))}`;
}

export function brief(value: Json | undefined): string | undefined {
  if (typeof value === 'string' && isEncoded(value)) return `(${plural(value.length, 'character')} of encoded data)`;
  return value === undefined ? undefined : shortened(stringifyExactly(value));
}

/** What a message says, without the JSON around it. */
export const gist = (steps: readonly Step[]): string =>
  oneLine(shortened(steps.map(({ kind, name, text }) => (kind === 'call' ? `${name} ${text}` : text)).join(' ')));

/** A span with a few words around it. */
function around(text: string, { start, end }: Span): string {
  const before = text.slice(Math.max(0, start - CONTEXT), start);
  const after = text.slice(end, end + CONTEXT);
  const lead = start > CONTEXT ? `…${before.replace(/^\S*\s(?=.{10})/s, '')}` : before;
  const trail = end + CONTEXT < text.length ? `${after.replace(/(?<=.{10})\s\S*$/s, '')}…` : after;
  return whole(lead + shortened(text.slice(start, end)) + trail);
}

const visibleText = (text: string): string => text.normalize('NFKC').replace(/[\s\p{Cf}]+/gu, '');
const escaped = (text: string): string =>
  JSON.stringify(text).replace(/[\p{Cf}\p{M}]|[^\S ]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

/**
 * An excerpt for each group of nearby swaps. If two texts would look the same, their invisible characters are escaped.
 */
export function excerptsOf(a: string, b: string, swaps: readonly Swap[]): Excerpt[] {
  const groups: [Span, Span][] = [];
  for (const [x, y] of swaps) {
    const last = groups.at(-1);
    const isClose =
      last && x.start - last[0].end < CONTEXT && Math.max(x.end - last[0].start, y.end - last[1].start) <= LONGEST;
    if (isClose) [last[0].end, last[1].end] = [x.end, y.end];
    else groups.push([{ ...x }, { ...y }]);
  }
  return groups.map(([x, y]) => {
    const [recorded, present] = [around(a, x), around(b, y)];
    const isSubtle =
      !a || !b || visibleText(shortened(a.slice(x.start, x.end))) === visibleText(shortened(b.slice(y.start, y.end)));
    const show = isSubtle ? escaped : oneLine;
    return { recorded: show(recorded), present: show(present) };
  });
}
