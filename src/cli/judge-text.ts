import { oneLine, percent } from '../core/text.js';
import type { Agreement } from '../kit/evals/answers/agreement.js';
import { passMark, type Rubric } from '../kit/evals/answers/rubric.js';
import { labelOf, type Result } from '../kit/evals/eval/judge-cases.js';
import { table } from './output.js';

export function resultText({ name, passed, scores = {}, labels, error }: Result, rubric: Rubric): string {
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
