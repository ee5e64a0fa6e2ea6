import { type Figures, figuresOf } from './figures.js';
import { type RunHead, type RunRecord, type TestVerdict, testsOf, verdictOf } from './run-record.js';

/** One test's results in one run. A test that simply passed is only its name. */
export type TestResults = string | { test: string; results: TestVerdict[]; passedOnRetry: boolean };

/** What lists and trends need of a run. It is a small part of the record, so that a hundred fit in memory. */
export interface RunSummary {
  head: RunHead;
  figures: Figures;
  tests: TestResults[];
}

function resultsOf(run: RunRecord): TestResults[] {
  return [...testsOf(run).values()].flatMap(({ name, takes, last, verdict }): TestResults | [] => {
    // A take that belongs to no test gets the result of the whole command.
    const isByCommand = !last.test && !last.result && !!run.exitCode;
    if (isByCommand && run.status === 'aborted') return [];
    const results = takes.map((take) => (isByCommand ? 'failed' : verdictOf(take)));
    if (results.length === 1 && results[0] === 'passed') return name;
    return { test: name, results, passedOnRetry: !!last.test && verdict === 'passed' && results.includes('failed') };
  });
}

export function summaryOf(run: RunRecord): RunSummary {
  const { takes, causes, gates, ...head } = run;
  return { head, figures: figuresOf(run), tests: resultsOf(run) };
}

/** The runs that passed or failed, oldest first. `runs` are newest first. */
export const endedRuns = (runs: RunSummary[]): RunSummary[] =>
  runs.filter(({ head: { status } }) => status === 'passed' || status === 'failed').reverse();
