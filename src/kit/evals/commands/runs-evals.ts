import { print, printJson, table, tell } from '../../../app/terminal/output.js';
import { grouped } from '../../../core/grouped.js';
import { oneLine } from '../../../core/text.js';
import { EvalStore } from '../../../history/evals.js';
import { trendOf } from '../eval/gate.js';
import { rateText, windowLines } from './eval-text.js';

const MOST_RUNS = 10;

export function showEvals(json: boolean): number {
  const store = new EvalStore(process.cwd());
  const views = [...grouped(store.list(), (run) => run.series)].map(([series, runs]) => ({
    series,
    ...trendOf(runs, Date.now(), runs.at(-1)?.givenBaseline),
    runs,
  }));
  const texts = views.map(({ series, runs, ...trend }) => {
    const rows = runs
      .slice(-MOST_RUNS)
      .map(({ endedAt, status = '', commit = '', regression, capability }) => [
        endedAt.slice(0, 16).replace('T', ' '),
        commit.slice(0, 7),
        status,
        rateText(regression),
        rateText(capability),
      ]);
    const head = ['ENDED (UTC)', 'COMMIT', 'STATUS', 'REGRESSION TRIALS', 'CAPABILITY TRIALS'];
    return [oneLine(series), table([head, ...rows]), ...windowLines(trend)].join('\n');
  });
  if (json) printJson(views);
  else print(texts.join('\n\n') || 'No eval has finished in this folder yet. Run one with: reprise eval');
  for (const fault of store.faults) tell(`! ${fault}`);
  return 0;
}
