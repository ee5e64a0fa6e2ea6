import { table } from '../../../app/terminal/output.js';
import { clip, firstDifference, oneLine, plural } from '../../../core/text.js';
import type { ComparisonVerdict, KindCount } from './comparison.js';
import { KINDS } from './deviations.js';

const markOf = ({ isWorse }: KindCount): string => (isWorse ? '✗' : '≠');

const BY = { candidate: '', current: ', by the current model', both: ', by both models' };

function exampleLines(count: KindCount, index: number, all: KindCount[]): string[] {
  if (!count.example) return [];
  const { name, asked, summary, before, after, by } = count.example;
  if (all.slice(0, index).some(({ example }) => example?.before === before && example.after === after)) return [];
  const lines = [
    `${markOf(count)} ${summary}${BY[by]}  [${name}] ${clip(asked, 100)}`,
    ...firstDifference(before, after).map((line) => `  ${line}`),
  ];
  return lines.map(oneLine);
}

/** The conversations by kind of difference, with an example of each kind. `hasJudge` is about the wording. */
export function comparisonLines({ kinds, furtherPairs }: ComparisonVerdict, hasJudge: boolean): string[] {
  if (!kinds.length) return [];
  const rows = kinds.map((each) => [
    markOf(each),
    KINDS[each.kind],
    ...[each.candidate, each.current, each.both].map(String),
  ]);
  const wording = kinds.find(({ kind }) => kind === 'wording');
  const notes = [
    furtherPairs && `  Both models were asked ${plural(furtherPairs, 'time')} more, where only the candidate differed.`,
    wording &&
      !hasJudge &&
      (wording.isWorse
        ? '! Other wording counts as a difference. To let a paraphrase pass, add --judge ROUTE:MODEL.'
        : '! Reworded texts were checked only for their subject, numbers, names and negations. To check their meaning, add --judge ROUTE:MODEL.'),
  ];
  return [
    table([['', 'CONVERSATIONS WITH', 'CANDIDATE ONLY', 'CURRENT ONLY', 'BOTH'], ...rows]),
    ...kinds.flatMap(exampleLines),
    ...notes.filter((note) => typeof note === 'string'),
  ];
}
