import { firstOf, listed, table } from '../../../app/terminal/output.js';
import { clip, oneLine, percent, plural } from '../../../core/text.js';
import type { Rate } from '../../../history/evals.js';
import type { RateWindow } from '../eval/gate.js';
import type { EvalOutcome } from '../eval/outcome.js';
import type { EvalPlan } from '../eval/plan.js';
import type { TrialJob, TrialResult } from '../eval/trials.js';
import { LEAST_CONVERSATIONS } from '../verdict/comparison.js';
import { comparisonLines } from '../verdict/verdict-text.js';

export const MARKS = { passed: '✓', failed: '✗', undecided: '?', compared: ' ', incomplete: '?' };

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

export function planLine({ series, cases, trials, pass }: EvalPlan): string {
  const rule = cases.every(({ current }) => current)
    ? `each put to both models ${plural(trials, 'time')}`
    : `each to pass ${pass} of ${trials} trials`;
  return `reprise eval: ${series}: ${plural(cases.length, 'case')}, ${rule}.`;
}

/** What the user should know before the calls are paid for. */
export function planWarnings(plan: EvalPlan): string[] {
  const { cases, skipped, judge, minConversations = LEAST_CONVERSATIONS } = plan;
  const compared = new Set(cases.flatMap(({ current, conversation }) => (current ? conversation : []))).size;
  const warnings = [
    skipped &&
      `Left out: ${plural(skipped, 'generation')} with tools that the provider runs or state that it stores, or not sent as JSON over HTTP.`,
    !judge &&
      cases.some(({ diff, current }) => diff && !current) &&
      'Other words fail a trial. To let a paraphrase pass, add --judge ROUTE:MODEL.',
    compared &&
      compared < minConversations &&
      `The candidate cannot pass on ${plural(compared, 'conversation')}. Record ${minConversations}, or lower --min-conversations.`,
  ];
  return noteLines(warnings.filter((warning) => typeof warning === 'string'));
}

export const noteLines = (notes: string[]): string[] => notes.map((note) => `! ${oneLine(note)}`);

export const exitCodeNotes = ({ cases }: EvalPlan): string[] =>
  cases
    .filter(({ diff, rubric, assertions }) => !diff && !rubric && !assertions.length)
    .map(({ name }) => `Only the exit code of ${name} is checked. To check its answers, name a cassette or a rubric.`);

export function trialText({ of, number }: TrialJob, result: TrialResult): string {
  const trial = `${of.name}, trial ${number}`;
  if ('error' in result) return `! ${trial}: ${result.error}`;
  const unlessPassed = result.pair ? '≠' : '✗';
  return `${result.passed ? '✓' : unlessPassed} ${trial}`;
}

/** Every line is marked, so that nothing a model wrote can pass for a verdict, or for a command to the CI. */
const quoted = (text: string): string => text.replace(/^/gm, '  | ');

export function outcomeText(outcome: EvalOutcome, hasJudge: boolean): string {
  const { comparison } = outcome;
  const cases = outcome.cases
    .filter(({ verdict }) => verdict !== 'compared')
    .sort((a, b) => +(a.verdict === 'passed') - +(b.verdict === 'passed'));
  const [shown, more] = firstOf(cases);
  const rows = shown.map((each) => [MARKS[each.verdict], clip(each.name, 100), each.kind, rateText(each)]);
  const notes = shown.flatMap(({ name, verdict, reasons: [reason], errors }) => [
    ...(verdict === 'failed' && reason ? [`✗ ${oneLine(name)}\n${quoted(reason)}`] : []),
    ...errors.slice(0, 1).map((error) => `! ${oneLine(name)}: ${plural(errors.length, 'error')}\n${quoted(error)}`),
  ]);
  const totals = (['regression', 'capability'] as const).flatMap((kind) => {
    const rate = outcome[kind];
    return rate ? `${kind}: ${rate.cases.trials ? `cases ${rateText(rate.cases)}, ` : ''}trials ${rateText(rate)}` : [];
  });
  const parts = [
    rows.length && table([['', 'CASE', 'KIND', 'TRIALS PASSED (95% INTERVAL)'], ...rows]),
    ...more,
    ...notes,
    comparison && comparisonLines(comparison, hasJudge).join('\n'),
    [...totals, ...windowLines(outcome)].join('\n'),
    outcome.graduates.length && `Ready to graduate to regression: ${listed(outcome.graduates, oneLine).join(', ')}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}
