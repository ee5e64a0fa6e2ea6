import { countOf } from '../app/terminal/counts.js';
import { firstOf, print, printJson, printJsonList, table, tell } from '../app/terminal/output.js';
import { clip, duration, oneLine, plural } from '../core/text.js';
import { changesBetween, flappingIn } from '../history/comparisons.js';
import { commandText, failingFirst, figuresOf, outcomesText, testCells, totalsText } from '../history/figures.js';
import { writeReport } from '../history/report-files.js';
import { errorsBesideGates, gateText, reportsOf } from '../history/reports.js';
import { type RunHead, type RunRecord, testsOf } from '../history/run-record.js';
import { RunStore, shortId } from '../history/run-store.js';
import { endedRuns, type RunSummary } from '../history/run-summary.js';

export interface RunsOptions {
  json?: boolean;
  last?: string;
  report?: string[];
}

/** One result, as data for `--json` and as text. */
interface View {
  data: unknown;
  text: string;
}

const NO_RUNS = 'No runs in this folder yet. Make one with: reprise run -- COMMAND';
const BARS = '▁▂▃▄▅▆▇█';

function whenOf({ startedAt }: RunHead): string {
  const start = new Date(startedAt);
  return new Date(+start - start.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

const checkoutText = ({ branch, commit }: RunHead): string => [branch, commit?.slice(0, 7)].filter(Boolean).join('@');

export function runLine(run: RunRecord): string {
  const tests = plural(testsOf(run).size, run.takes.some(({ test }) => test) ? 'test' : 'cassette');
  return [shortId(run), run.status, whenOf(run), checkoutText(run), commandText(run), `(${tests})`]
    .filter(Boolean)
    .join('  ');
}

function show(run: RunRecord): View {
  const [tests, more] = firstOf(failingFirst(run));
  const rows = tests.map((test) => [clip(test.name, 100), ...testCells(test)]);
  const exit = run.exitCode ? `, exit code ${run.exitCode}` : '';
  const parts = [
    `${runLine(run)}\n${totalsText(run, exit)}`,
    rows.length && table([['TEST', 'RESULT', 'EXCHANGES', 'TOKENS', 'TIME'], ...rows]),
    ...more,
    ...run.causes.slice(0, 10).map(({ text }) => text),
    ...(run.gates ?? []).map(gateText),
    ...errorsBesideGates(run)
      .slice(0, 10)
      .map((error) => `✗ ${oneLine(error)}`),
    ...run.unrecorded.slice(0, 10).map((line) => `! not recorded: ${oneLine(line)}`),
  ];
  return { data: run, text: parts.filter(Boolean).join('\n\n') };
}

function list(summaries: RunSummary[]): View {
  const runs = summaries.map(({ head }) => head);
  const rows = runs.map((run) => [
    shortId(run),
    run.status,
    whenOf(run),
    checkoutText(run),
    run.mode,
    outcomesText(run),
    duration(run.ms),
    commandText(run),
  ]);
  return {
    data: runs,
    text: table([['RUN', 'STATUS', 'STARTED', 'COMMIT', 'MODE', 'EXCHANGES', 'TIME', 'COMMAND'], ...rows]),
  };
}

function diff(before: RunRecord, after: RunRecord): View {
  const tests = changesBetween(before, after);
  const [from, to] = [figuresOf(before), figuresOf(after)];
  const totals = `${plural(from.tokens, 'token')} → ${to.tokens.toLocaleString('en-US')}, ${duration(from.ms)} → ${duration(to.ms)}`;
  const [first, more] = firstOf(tests);
  const rows = [table(first.map(({ test, changes }) => [clip(test, 100), changes.join(', ')])), ...more].join('\n');
  return {
    data: {
      before: { id: before.id, status: before.status, ...from },
      after: { id: after.id, status: after.status, ...to },
      tests,
    },
    text: `- ${runLine(before)}\n+ ${runLine(after)}\n${totals}\n\n${rows || 'Every test came out the same.'}`,
  };
}

function trend(runs: RunSummary[]): View {
  const ended = endedRuns(runs);
  const points = ended.map(({ head: { id, startedAt, status }, figures }) => ({ id, startedAt, status, ...figures }));
  const rows = (['tests', 'failed', 'missed', 'live', 'tokens', 'spent', 'ms'] as const).map((key) => {
    const values = points.map((point) => point[key]);
    const most = Math.max(...values);
    const spell = (value = 0): string => (key === 'ms' ? duration(value) : `${value}`);
    const bars = values.map((value) => BARS[most && Math.round((value / most) * (BARS.length - 1))]).join('');
    return [key === 'ms' ? 'time' : key, bars, spell(values[0]), spell(values.at(-1)), spell(most)];
  });
  const marks = points.map(({ status }) => (status === 'passed' ? '✓' : '✗')).join('');
  const head = ['', 'OLDEST → LATEST', 'FIRST', 'LAST', 'MOST'];
  return { data: points, text: ended.length ? table([head, ['status', marks], ...rows]) : 'No run has finished yet.' };
}

function flaky(runs: RunSummary[]): View {
  const tests = flappingIn(runs);
  const [first, more] = firstOf(tests);
  const rows = first.map(({ test, command, flips, results, passedOnRetry }) => [
    clip(command ? `${test} (${command})` : test, 100),
    `${flips}`,
    results
      .slice(-30)
      .map((result) => (result === 'passed' ? '✓' : '✗'))
      .join(''),
    passedOnRetry ? 'passed on a retry' : '',
  ]);
  const text = [table([['TEST', 'FLIPS', 'OLDEST → LATEST', ''], ...rows]), ...more].join('\n');
  return { data: tests, text: rows.length ? text : `No test flaps in the last ${plural(runs.length, 'run')}.` };
}

const OVER_RUNS: Record<string, (runs: RunSummary[]) => View> = { list, trend, flaky };

/** Undefined if there are no runs to look at. */
function viewOf(store: RunStore, action: string, names: string[], options: RunsOptions): View | undefined {
  const { report = [] } = options;
  if (action === 'show') {
    const run = names[0] || report.length ? store.find(names[0] ?? 'latest') : store.list(1)[0];
    for (const file of report) writeReport(file, reportsOf(run as RunRecord));
    return run && show(run);
  }
  if (action === 'diff') return diff(store.find(names[0] ?? 'latest~1'), store.find(names[1] ?? 'latest'));
  const runs = store.summaries(countOf(options, 'last') ?? { list: 10, trend: 30 }[action]);
  return runs.length ? OVER_RUNS[action]?.(runs) : undefined;
}

export async function runs(action: string, names: string[], options: RunsOptions): Promise<number> {
  const store = new RunStore(process.cwd());
  await store.settle();
  if (action === 'export') await printJsonList(store.each(countOf(options, 'last')));
  else {
    const view = viewOf(store, action, names, options);
    if (options.json) printJson(view?.data ?? (action === 'show' ? null : []));
    else print(view?.text ?? NO_RUNS);
  }
  for (const fault of store.faults) tell(`! ${fault}`);
  return 0;
}
