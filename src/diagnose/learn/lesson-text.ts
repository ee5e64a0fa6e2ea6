import { grouped } from '../../core/grouped.js';
import { sharedStart } from '../../core/shared-start.js';
import { abridged, clip, oneLine } from '../../core/text.js';
import type { Example, Lesson, Refusal } from './lesson.js';

const MOST_SHOWN = 3;
const MOST_REFUSALS = 40;

const WHY: Record<Refusal['why'], string> = {
  steady: 'the same in every pass, so a real change',
  words: 'varies, but is no id, duration, number or order',
  ambiguous: 'varies, but no text around it tells it from a value that counts',
};

function valuesText({ recorded, values }: Example): string {
  // Long values may begin alike.
  const skipped = Math.max(0, Math.min(...values.map((value) => sharedStart(recorded, value))) - 10);
  const from = skipped > 10 && skipped < recorded.length ? skipped : 0;
  const shown = (value: string): string =>
    value ? oneLine(`${from ? '…' : ''}${clip(value.slice(from), 40)}`) : 'nothing';
  const distinct = [...new Set(values)].slice(0, MOST_SHOWN);
  return `recorded ${shown(recorded)}${distinct.length ? `, then ${distinct.map(shown).join(' | ')}` : ', which a slower machine may exceed'}`;
}

export const lessonLine = (lesson: Lesson): string =>
  `${oneLine(lesson.place)}: ${oneLine(lesson.rule.template)}  (${valuesText(lesson)})`;

/** A change that many tests show is listed once. */
export function refusalLines(refusals: readonly Refusal[]): string[] {
  const lineOf = (refusal: Refusal): string => `${oneLine(refusal.place)}: ${valuesText(refusal)}: ${WHY[refusal.why]}`;
  return abridged([...grouped(refusals, lineOf).keys()], MOST_REFUSALS);
}
