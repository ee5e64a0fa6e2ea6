import { table } from '../../../app/terminal/output.js';
import { oneLine, percent } from '../../../core/text.js';
import type { Agreement } from '../answers/agreement.js';
import { passMark, type Rubric } from '../answers/rubric.js';
import { type JudgeResult, labelOf } from '../eval/judge-cases.js';

export function resultText({ name, passed, scores = {}, labels, error }: JudgeResult, rubric: Rubric): string {
  if (error) return `! ${oneLine(name)}\n    ${oneLine(error.message.split('\n')[0] ?? '')} [${error.code}]`;
  const rows = Object.entries(scores).map(([dimension, { score, reason }]) => {
    const mark = labels ? `labelled ${labelOf(labels, dimension) ?? '-'}` : `needs ${passMark(rubric, dimension)}`;
    return [`    ${dimension}`, `${score} (${mark})`, reason];
  });
  const outcome = passed ? '✓' : '✗';
  return `${labels ? '·' : outcome} ${oneLine(name)}\n${table(rows)}`;
}

export const agreementText = (agreement: Record<string, Agreement>): string =>
  table([
    ['DIMENSION', 'EXAMPLES', 'EXACT', 'WITHIN ONE', 'KAPPA', 'BIAS'],
    ...Object.entries(agreement).map(([name, { count, exact, withinOne, kappa, bias }]) => [
      name,
      String(count),
      percent(exact, 0),
      percent(withinOne, 0),
      kappa?.toFixed(2) ?? '-',
      `${bias > 0 ? '+' : ''}${bias.toFixed(2)}`,
    ]),
  ]);
