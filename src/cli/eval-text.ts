import { clip, oneLine, plural } from '../core/text.js';
import { trendOf, type Window } from '../eval/gate.js';
import type { Outcome } from '../eval/outcome.js';
import type { Job } from '../eval/trials.js';
import { EvalStore, type Rate } from '../history/evals.js';
import { firstOf, listed, print, printJson, table, tell } from './output.js';

const MOST_RUNS = 10;
export const MARKS = { passed: '✓', failed: '✗', undecided: '?', incomplete: '?' };

export interface Forecast {
  trials: number;
  calls: number;
  /** Trials whose number of calls only the command knows. */
  commands: number;
  recordedTokens: number;
  mostJudgeCalls: number;
  mostEmbeddingCalls: number;
}

export function forecastOf(jobs: Job[], hasEmbeddings: boolean): Forecast {
  const sum = (part: (of: Job['of']) => number): number => jobs.reduce((total, { of }) => total + part(of), 0);
  return {
    trials: jobs.length,
    calls: sum(({ cost }) => cost?.calls ?? 0),
    commands: sum(({ subject }) => +('command' in subject)),
    recordedTokens: sum(({ cost }) => cost?.tokens ?? 0),
    mostJudgeCalls: sum(({ rubric }) => +!!rubric),
    mostEmbeddingCalls: sum(({ diff }) => +(diff && hasEmbeddings)),
  };
}

export function forecastText({ calls, commands, recordedTokens, ...most }: Forecast): string {
  const tokens = recordedTokens ? ` (${plural(recordedTokens, 'token')} when recorded)` : '';
  const parts = [
    (calls || !commands) && `${plural(calls, 'live call')}${tokens}`,
    commands && `${plural(commands, 'run')} of a command, which decides how many calls it makes`,
    most.mostJudgeCalls && `up to ${plural(most.mostJudgeCalls, 'call')} to the judge`,
    most.mostEmbeddingCalls && `up to ${plural(most.mostEmbeddingCalls, 'call')} for embeddings`,
  ];
  return `It will make ${parts.filter(Boolean).join(', and ')}.`;
}

const percent = (share: number): string => `${+(share * 100).toFixed(1)}%`;

const rateText = (given?: Rate): string =>
  given?.trials
    ? `${given.passes}/${given.trials} ${percent(given.rate)} (${percent(given.low)} to ${percent(given.high)})`
    : '-';

const windowLines = ({ baseline, windows }: { baseline?: number; windows: Window[] }): string[] =>
  windows.map(
    (each) =>
      `${baseline === undefined ? '-' : each.ok ? '✓' : '✗'} ${each.days} days: ${rateText(each)} in ${plural(each.runs, 'run')}, ${baseline === undefined ? 'no baseline yet' : `baseline ${percent(baseline)}`}`,
  );

export function outcomeText(outcome: Outcome): string {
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

export function showEvals(json: boolean): number {
  const store = new EvalStore(process.cwd());
  const all = store.list();
  const views = [...new Set(all.map(({ series }) => series))].map((series) => {
    const runs = all.filter((run) => run.series === series);
    return { series, ...trendOf(runs, Date.now(), runs.at(-1)?.givenBaseline), runs };
  });
  const texts = views.map(({ series, runs, ...trend }) => {
    const rows = runs
      .slice(-MOST_RUNS)
      .map(({ endedAt, commit = '', regression, capability }) => [
        ...[endedAt.slice(0, 16).replace('T', ' '), commit.slice(0, 7)],
        ...[rateText(regression), rateText(capability)],
      ]);
    const head = ['ENDED (UTC)', 'COMMIT', 'REGRESSION TRIALS', 'CAPABILITY TRIALS'];
    return [oneLine(series), table([head, ...rows]), ...windowLines(trend)].join('\n');
  });
  if (json) printJson(views);
  else print(texts.join('\n\n') || 'No eval has finished in this folder yet. Run one with: reprise eval');
  for (const fault of store.faults) tell(`! ${fault}`);
  return 0;
}
