import { grouped } from '../../../core/grouped.js';
import type { CaseKind, CaseRecord, EvalRecord, Rate } from '../../../history/evals.js';
import { graduatesOf, isAbove98, kOfN, pooled, type RateWindow, trendOf } from './gate.js';
import type { EvalPlan } from './plan.js';
import type { TrialResult } from './trials.js';

interface CaseOutcome extends CaseRecord {
  reasons: string[];
  errors: string[];
}

export interface EvalOutcome extends Partial<Record<CaseKind, Rate & { cases: Rate }>> {
  status: 'passed' | 'failed' | 'incomplete';
  /** Why it failed. */
  failures: string[];
  cases: CaseOutcome[];
  baseline?: number;
  windows: RateWindow[];
  graduates: string[];
}

type EvalHeading = Omit<EvalRecord, 'cases' | CaseKind>;

function casesOf({ cases, pass, trials }: EvalPlan, results: TrialResult[]): CaseOutcome[] {
  const byKey = grouped(results, ({ key }) => key);
  return cases.map(({ name, kind, key }) => {
    const own = byKey.get(key) ?? [];
    // Two evals of one plan at the same time write to one journal.
    const done = [...new Map(own.flatMap((each) => ('error' in each ? [] : [[each.number, each]]))).values()];
    const rate = pooled(done.map(({ passed }) => ({ passes: +passed, trials: 1 })));
    const reasons = [...new Set(done.flatMap(({ reason }) => reason ?? []))];
    const errors = own.flatMap((each) => ('error' in each ? each.error : []));
    return { name, kind, key, verdict: kOfN(rate, pass, trials), ...rate, reasons, errors };
  });
}

/** There is a `record` for the history only if every case is decided. `past` is this series, oldest first. */
export function outcomeOf(
  plan: EvalPlan,
  results: TrialResult[],
  past: EvalRecord[],
  heading: EvalHeading,
): { outcome: EvalOutcome; record?: EvalRecord } {
  const cases = casesOf(plan, results);
  const ofKind = (kind: CaseKind): CaseOutcome[] => cases.filter((each) => each.kind === kind);
  const rateOf = (kind: CaseKind): EvalOutcome[CaseKind] => {
    const own = ofKind(kind);
    const verdicts = own.map(({ verdict }) => ({
      passes: +(verdict === 'passed'),
      trials: +(verdict !== 'undecided'),
    }));
    return own.length ? { ...pooled(own), cases: pooled(verdicts) } : undefined;
  };
  const rates = { regression: rateOf('regression'), capability: rateOf('capability') };
  const total = ofKind('regression').length;
  const failed = ofKind('regression').filter(({ verdict }) => verdict === 'failed').length;
  const holds = isAbove98({ passes: total - failed, trials: total });
  // A first run that fails would set a baseline that nothing can fall under.
  const isBaseline = !!total && (heading.isBaseline || (holds && !past.some((run) => run.isBaseline)));
  const isDecided = cases.every(({ verdict }) => verdict !== 'undecided');
  const record = isDecided
    ? { ...heading, isBaseline, ...rates, cases: cases.map(({ reasons, errors, ...rest }) => rest) }
    : undefined;
  const [runs, now] = [record ? [...past, record] : past, Date.parse(heading.endedAt)];
  const trend = record?.regression ? trendOf(runs, now, plan.baseline) : { windows: [] };

  const failures = trend.windows.flatMap(({ ok, days }) =>
    ok ? [] : `the ${days}-day rate is more than 10% under the baseline`,
  );
  if (failed && !holds) failures.unshift(`${failed} of ${total} regression cases failed, and more than 98% must pass`);
  const unlessFailed = isDecided ? 'passed' : 'incomplete';
  const status = failures.length ? 'failed' : unlessFailed;
  const graduates = record ? graduatesOf(cases, runs, now) : [];
  return { outcome: { status, failures, ...rates, ...trend, graduates, cases }, record };
}
