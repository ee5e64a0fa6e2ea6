import { grouped } from '../../../core/grouped.js';
import { plural } from '../../../core/text.js';
import type { CaseKind, CaseRecord, EvalRecord, Rate } from '../../../history/evals.js';
import type { ComparisonVerdict } from '../verdict/comparison.js';
import { graduatesOf, isAbove98, kOfN, pooled, type RateWindow, trendOf } from './gate.js';
import type { EvalPlan } from './plan.js';
import type { TrialResult } from './trials.js';

export interface CaseOutcome extends CaseRecord {
  reasons: string[];
  errors: string[];
}

export interface EvalOutcome extends Partial<Record<CaseKind, Rate & { cases: Rate }>> {
  status: 'passed' | 'failed' | 'incomplete';
  /** Why it did not pass. */
  failures: string[];
  /** With a candidate model. */
  comparison?: ComparisonVerdict;
  cases: CaseOutcome[];
  baseline?: number;
  windows: RateWindow[];
  graduates: string[];
}

type EvalHeading = Omit<EvalRecord, 'cases' | CaseKind>;

function casesOf({ cases, pass, trials }: EvalPlan, results: TrialResult[]): CaseOutcome[] {
  const byKey = grouped(results, ({ key }) => key);
  return cases.map(({ name, kind, key, current }) => {
    const own = byKey.get(key) ?? [];
    // Two evals of one plan at the same time write to one journal.
    const done = [...new Map(own.flatMap((each) => ('error' in each ? [] : [[each.number, each]]))).values()];
    const rate = pooled(done.map(({ passed }) => ({ passes: +passed, trials: 1 })));
    const reasons = [...new Set(done.flatMap(({ reason }) => reason ?? []))];
    const errors = own.flatMap((each) => ('error' in each ? each.error : []));
    const ifCompared = done.length < trials ? 'undecided' : 'compared';
    return { name, kind, key, verdict: current ? ifCompared : kOfN(rate, pass, trials), ...rate, reasons, errors };
  });
}

/** A conversation fails with any of its turns, so that its easy turns do not hide the one that matters. */
function regressionFailure(plan: EvalPlan, cases: CaseOutcome[]): string | undefined {
  const gated = plan.cases.flatMap(({ kind, current, conversation }, index) =>
    kind === 'regression' && !current ? { conversation, hasFailed: cases[index]?.verdict === 'failed' } : [],
  );
  const count = (some: typeof gated): number => new Set(some.map(({ conversation }) => conversation)).size;
  const [total, failed] = [count(gated), count(gated.filter(({ hasFailed }) => hasFailed))];
  if (!failed || isAbove98({ passes: total - failed, trials: total })) return undefined;
  return `a regression case failed in ${failed} of ${plural(total, 'conversation')}, and more than 98% must pass`;
}

function rateOf(cases: CaseOutcome[], kind: CaseKind): EvalOutcome[CaseKind] {
  const own = cases.filter((each) => each.kind === kind);
  const verdicts = own.map(({ verdict }) => ({
    passes: +(verdict === 'passed'),
    trials: +(verdict === 'passed' || verdict === 'failed'),
  }));
  return own.length ? { ...pooled(own), cases: pooled(verdicts) } : undefined;
}

/** There is a `record` for the history only if nothing is left to run. `history` is every eval, oldest first. */
export function outcomeOf(
  plan: EvalPlan,
  results: TrialResult[],
  comparison: ComparisonVerdict | undefined,
  history: EvalRecord[],
  heading: EvalHeading,
): { outcome: EvalOutcome; record?: EvalRecord } {
  const now = Date.parse(heading.endedAt);
  const runsOf = (series: string): EvalRecord[] => history.filter((run) => run.series === series);
  // A candidate is held to the recorded models' baseline, and never sets one.
  const past = runsOf(plan.series).map((run) => (plan.model ? { ...run, isBaseline: false } : run));
  const givenBaseline = plan.baseline ?? (plan.model ? trendOf(runsOf(plan.currentSeries), now).baseline : undefined);
  const cases = casesOf(plan, results);
  const rates = { regression: rateOf(cases, 'regression'), capability: rateOf(cases, 'capability') };
  const regression = regressionFailure(plan, cases);
  // A first run that fails would set a baseline that nothing can fall under.
  const isFirst = !regression && !past.some((run) => run.isBaseline);
  const isBaseline = !plan.model && !!rates.regression && (heading.isBaseline || isFirst);
  const isDone = cases.every(({ verdict }) => verdict !== 'undecided') && !comparison?.isCutShort;
  const record = isDone
    ? { ...heading, isBaseline, givenBaseline, ...rates, cases: cases.map(({ reasons, errors, ...rest }) => rest) }
    : undefined;
  const runs = record ? [...past, record] : past;
  const trend = record?.regression ? trendOf(runs, now, givenBaseline) : { windows: [] };

  const failures = [
    regression ?? [],
    comparison?.status === 'failed' ? comparison.reason : [],
    trend.windows.flatMap(({ ok, days }) => (ok ? [] : `the ${days}-day rate is more than 10% under the baseline`)),
  ].flat();
  const isOpen = !isDone || comparison?.status === 'undecided';
  const unlessFailed = isOpen ? 'incomplete' : 'passed';
  const status = failures.length ? 'failed' : unlessFailed;
  if (isDone && comparison?.status === 'undecided') failures.push(comparison.reason);
  const graduates = record ? graduatesOf(cases, runs, now) : [];
  return {
    outcome: { status, failures, comparison, ...rates, ...trend, graduates, cases },
    record: record && { ...record, status },
  };
}
