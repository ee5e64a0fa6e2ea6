import { grouped } from '../../../core/grouped.js';
import { sumOf } from '../../../core/sum.js';
import type { CaseRecord, EvalRecord, Rate } from '../../../history/evals.js';
import { wilson } from '../answers/statistics.js';

const DAY_MS = 86_400_000;
const WINDOW_DAYS = [7, 30];
const RUNS_TO_GRADUATE = 3;
/** So that a rate exactly 10% under the baseline is not taken for less. */
const ROUNDING = 1e-9;

type PassCount = Pick<Rate, 'passes' | 'trials'>;

export interface RateWindow extends Rate {
  days: number;
  runs: number;
  ok: boolean;
}

export const DEFAULT_TRIALS = 5;
export const defaultPass = (trials: number): number => Math.ceil((trials * 4) / 5);

export const isAbove98 = ({ passes, trials }: PassCount): boolean => passes * 50 > trials * 49;

/** `done` holds only the trials that came to a result. The others could still go either way. */
export function kOfN(done: PassCount, k: number, n: number): CaseRecord['verdict'] {
  if (done.passes >= k) return 'passed';
  return done.trials - done.passes > n - k ? 'failed' : 'undecided';
}

export function pooled(counts: PassCount[]): Rate {
  const passes = sumOf(counts, (each) => each.passes);
  const trials = sumOf(counts, (each) => each.trials);
  return { passes, trials, ...wilson(passes, trials) };
}

const within = (runs: EvalRecord[], days: number, now: number): EvalRecord[] =>
  runs.filter(({ endedAt }) => Date.parse(endedAt) > now - days * DAY_MS);

/** `runs` are of one series, oldest first. Those before the baseline's run no longer count. */
export function trendOf(runs: EvalRecord[], now: number, given?: number): { baseline?: number; windows: RateWindow[] } {
  const gated = runs.filter(({ regression }) => regression);
  const first = gated.findLastIndex(({ isBaseline }) => isBaseline);
  const counted = gated.slice(Math.max(0, first));
  const baseline = given ?? gated[first]?.regression?.rate;
  const windows = WINDOW_DAYS.flatMap((days) => {
    const rates = within(counted, days, now).flatMap(({ regression }) => regression ?? []);
    const rate = pooled(rates);
    return rates.length
      ? [{ days, runs: rates.length, ...rate, ok: rate.rate + ROUNDING >= (baseline ?? 0) * 0.9 }]
      : [];
  });
  return { baseline, windows };
}

/** The capability cases that were above 98% over their last three runs, all within 30 days. */
export function graduatesOf(cases: CaseRecord[], runs: EvalRecord[], now: number): string[] {
  const past = grouped(
    within(runs, 30, now).flatMap((run) => run.cases),
    ({ key }) => key,
  );
  return cases
    .filter(({ kind, key }) => {
      const last = past.get(key)?.slice(-RUNS_TO_GRADUATE) ?? [];
      return kind === 'capability' && last.length === RUNS_TO_GRADUATE && isAbove98(pooled(last));
    })
    .map(({ name }) => name);
}
