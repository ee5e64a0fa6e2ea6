import { firstOf, listed, table } from '../../../app/terminal/output.js';
import { clip, oneLine, percent, plural } from '../../../core/text.js';
import type { Rate } from '../../../history/evals.js';
import type { RateWindow } from '../eval/gate.js';
import type { EvalOutcome } from '../eval/outcome.js';
import type { TrialJob, TrialResult } from '../eval/trials.js';

export const MARKS = { passed: '✓', failed: '✗', undecided: '?', incomplete: '?' };

export const rateText = (given?: Rate): string =>
  given?.trials
    ? `${given.passes}/${given.trials} ${percent(given.rate)} (${percent(given.low)} to ${percent(given.high)})`
    : '-';

export const windowLines = ({ baseline, windows }: { baseline?: number; windows: RateWindow[] }): string[] =>
  windows.map((each) => {
    const rate = `${each.days} days: ${rateText(each)} in ${plural(each.runs, 'run')}`;
    if (baseline === undefined) return `- ${rate}, no baseline yet`;
    return `${each.ok ? '✓' : '✗'} ${rate}, baseline ${percent(baseline)}`;
  });

export function trialText({ of, number }: TrialJob, result: TrialResult): string {
  const trial = `${of.name}, trial ${number}`;
  if ('error' in result) return `! ${trial}: ${result.error}`;
  return `${result.passed ? '✓' : '✗'} ${trial}`;
}

export function outcomeText(outcome: EvalOutcome): string {
  const cases = outcome.cases.toSorted((a, b) => +(a.verdict === 'passed') - +(b.verdict === 'passed'));
  const [shown, more] = firstOf(cases);
  const rows = shown.map((each) => [MARKS[each.verdict], clip(each.name, 100), each.kind, rateText(each)]);
  const notes = shown.flatMap(({ name, verdict, reasons: [reason], errors }) => [
    ...(verdict === 'failed' && reason ? [`✗ ${oneLine(name)}\n  ${reason.replaceAll('\n', '\n  ')}`] : []),
    ...errors.slice(0, 1).map((error) => `! ${oneLine(name)}: ${plural(errors.length, 'error')}\n  ${oneLine(error)}`),
  ]);
  const totals = (['regression', 'capability'] as const).flatMap((kind) => {
    const rate = outcome[kind];
    return rate ? `${kind}: cases ${rateText(rate.cases)}, trials ${rateText(rate)}` : [];
  });
  const parts = [
    table([['', 'CASE', 'KIND', 'TRIALS PASSED (95% INTERVAL)'], ...rows]),
    ...more,
    ...notes,
    [...totals, ...windowLines(outcome)].join('\n'),
    outcome.graduates.length && `Ready to graduate to regression: ${listed(outcome.graduates, oneLine).join(', ')}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}
