import { fenced, plain } from '../core/markdown.js';
import { plural } from '../core/text.js';
import { failingFirst, outcomesText, testCells, totalsText } from './figures.js';
import { type JunitCase, junitReport } from './junit.js';
import type { ReportFormats } from './report-files.js';
import { type GateRecord, type RunRecord, type TestTakes, testsOf, tokensOf, verdictOf } from './run-record.js';

/** GitHub takes 1 MB for a job's summary, and less for a comment. */
const MOST_ROWS = 200;
const ENDINGS = {
  passed: undefined,
  unknown: undefined,
  skipped: 'skipped',
  failed: 'failure',
  unfinished: 'error',
} as const;

export const gateText = ({ ok, summary, details }: GateRecord): string =>
  `${details && `${details}\n`}${ok ? '✓' : '✗'} ${summary}`;

/** The run's errors, but for those that its gates show. */
export const errorsBesideGates = ({ errors, gates = [] }: RunRecord): string[] =>
  errors.filter((error) => !gates.some(({ summary }) => summary === error));

const exitLines = ({ exitCode }: RunRecord): string[] => (exitCode ? [`The command exited with ${exitCode}.`] : []);

/** Why a test failed, as far as Reprise knows. */
function faultsOf(run: RunRecord, { last }: TestTakes): string[] {
  const causes = run.causes.filter(({ number }) => last.causes.includes(number));
  const isByCommand = last.ok && !last.result;
  return isByCommand ? exitLines(run) : [...causes.map(({ text }) => text), ...last.errors];
}

/** Why a run did not pass, beyond what its tests' failures explain. */
function ownFaults(run: RunRecord, tests: TestTakes[]): string[] {
  const reported = new Set(tests.flatMap(({ last }) => last.errors));
  const errors = errorsBesideGates(run).filter((error) => !reported.has(error));
  if (run.status === 'aborted' || run.status === 'running') return ['The run did not finish.', ...errors];
  if (run.status === 'passed' || tests.some(({ last }) => verdictOf(last) === 'failed')) return errors;
  return [...exitLines(run), ...run.causes.map(({ text }) => text), ...errors];
}

function junit(run: RunRecord): string {
  const tests = [...testsOf(run).values()];
  const cases = tests.map((tries): JunitCase => {
    const { last, verdict } = tries;
    const reasons = { failed: faultsOf(run, tries).join('\n\n'), unfinished: 'The test gave no result.' };
    return {
      classname: last.test?.file ?? 'cassettes',
      name: last.test?.title ?? last.cassette,
      ms: last.ms,
      ending: ENDINGS[verdict],
      reason: reasons[verdict as keyof typeof reasons],
      output: `${outcomesText(last)}; ${plural(tokensOf(last), 'token')}`,
    };
  });
  for (const gate of run.gates ?? []) {
    const ending = gate.ok ? undefined : 'failure';
    cases.push({ classname: 'reprise', name: gate.name, ending, reason: gate.summary, output: gateText(gate) });
  }
  const own = ownFaults(run, tests);
  if (own.length) cases.push({ classname: 'reprise', name: 'run', ending: 'error', reason: own.join('\n\n') });
  return junitReport(cases, run);
}

function markdown(run: RunRecord): string {
  const tests = failingFirst(run);
  const rows = tests.slice(0, MOST_ROWS).map((test) => `| ${[plain(test.name), ...testCells(test)].join(' | ')} |`);
  const where = [run.branch, run.commit?.slice(0, 7)].filter(Boolean).join(' at ');
  const faults = new Set([...run.causes.map(({ text }) => text), ...errorsBesideGates(run), ...ownFaults(run, tests)]);
  const parts = [
    `## ${run.status === 'passed' ? '✓' : '✗'} Reprise: ${run.status}`,
    totalsText(run, where && ` on ${plain(where)}`),
    ...(run.gates ?? []).map((gate) => fenced(gateText(gate))),
    ...[...faults].slice(0, MOST_ROWS).map((text) => fenced(text)),
    run.unrecorded.length && `These went live and got no recording:\n\n${fenced(run.unrecorded.join('\n'))}`,
    rows.length && ['| Test | Result | Exchanges | Tokens | Time |', '|---|---|---|--:|--:|', ...rows].join('\n'),
    tests.length > MOST_ROWS && `… and ${tests.length - MOST_ROWS} more.`,
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export const reportsOf = (run: RunRecord): ReportFormats => ({
  json: run,
  junit: () => junit(run),
  markdown: () => markdown(run),
});
