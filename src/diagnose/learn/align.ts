// Finds the spans of a recorded text that have other values in the texts of later runs.
import { applyEdits, type Edit, type Span } from '../../core/edit.js';
import { DURATION, LINE_BREAK } from '../../match/scoped/template.js';
import { hunksOf } from '../text-diff.js';

const { raw } = String;

/** A span of the recorded text, with what stands there in each of the other texts. */
export interface Variation extends Span {
  recorded: string;
  values: string[];
}

/** A terminal's colour code, or an escape in JSON text. Their letters and digits belong to no word. */
export const ESCAPE = raw`(?:\x1b|\\u001b|\\x1b)\[[\d;]*m|\\u[0-9a-f]{4}|\\[nrt]`;
/** How test runners note a test's time, as in `✓ adds (3 ms)`. */
export const BRACKETED_DURATION = raw` \(${DURATION}\)(?=$|"|${LINE_BREAK})`;
const MAC_OR_IPV6 = '[0-9a-fA-F]{1,4}(?:::?[0-9a-fA-F]{1,4}){3,7}';
const RUN = '[A-Za-z0-9_+/%-]+';
const TOKEN = new RegExp(
  [
    ESCAPE,
    BRACKETED_DURATION,
    raw`(?:${DURATION}|${MAC_OR_IPV6}|\d+,\d+(?= \p{L}))(?![\w+/%-])`,
    // Base64 ends in `=`, but so does a name before its value.
    raw`${RUN}(?:\.${RUN})*(?:={1,2}(?![\w{[(<'-]|\\?"\w))?`,
    raw`(?:(?![A-Za-z])[\p{L}\p{M}])+`,
    '[ \\t]+',
    '[^]',
  ].join('|'),
  'gu',
);
const MOST_EDITS = 2000;

const hasDigit = (token: string): boolean => /\d/.test(token);
const areAlike = (a: string, b: string): boolean => a === b || (hasDigit(a) && hasDigit(b));

/** The edits, each of whole tokens, that turn the recorded tokens into `text`. */
function editsTo(text: string, recorded: string[]): Edit[] {
  const tokens = text.match(TOKEN) ?? [];
  const edits: Edit[] = [];
  let [i, j, start] = [0, 0, 0];
  const step = (toI: number, toJ: number): void => {
    const [then, now] = [recorded.slice(i, toI).join(''), tokens.slice(j, toJ).join('')];
    // Columns are padded to the width of their values.
    if (then !== now && /[^ \t]/.test(then + now)) edits.push({ start, end: start + then.length, text: now });
    [i, j, start] = [toI, toJ, start + then.length];
  };
  for (const { at, count, to } of hunksOf(recorded, tokens, areAlike, MOST_EDITS)) {
    while (i < at) step(i + 1, j + 1);
    step(at + count, to);
  }
  while (i < recorded.length) step(i + 1, j + 1);
  return edits;
}

/** Each span of `recorded` that is another in one of `texts`, in order. */
export function variationsOf(recorded: string, texts: readonly string[]): Variation[] {
  if (texts.every((text) => text === recorded)) return [];
  const tokens = recorded.match(TOKEN) ?? [];
  const edits = texts
    .flatMap((text, of) => (text === recorded ? [] : editsTo(text, tokens).map((edit) => ({ ...edit, of }))))
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const groups: (Span & { edits: typeof edits })[] = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && (edit.start < last.end || edit.start === last.start)) {
      last.end = Math.max(last.end, edit.end);
      last.edits.push(edit);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return groups.map(({ start, end, edits: inside }) => {
    const then = recorded.slice(start, end);
    const shifted = inside.map((edit) => ({ ...edit, start: edit.start - start, end: edit.end - start }));
    const values = texts.map((_, index) =>
      applyEdits(
        then,
        shifted.filter(({ of }) => of === index),
      ),
    );
    return { start, end, recorded: then, values };
  });
}

export const allValues = ({ recorded, values }: Variation): string[] => [recorded, ...values];

/** True if it has one value in all the later runs. */
export const isSteady = ({ values }: Variation): boolean => values.every((value) => value === values[0]);

/** Without its first `head` and last `tail` characters. */
export const narrowed = ({ start, end, recorded, values }: Variation, head: number, tail: number): Variation => ({
  start: start + head,
  end: end - tail,
  recorded: recorded.slice(head, recorded.length - tail),
  values: values.map((value) => value.slice(head, value.length - tail)),
});
