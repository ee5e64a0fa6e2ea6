import { type Figures, figuresOf } from './figures.js';
import { type RunHead, type RunRecord, type TestVerdict, testsOf, verdictOf } from './run-record.js';

/** One test's results in one run. A test that simply passed is only its name. */
export type TestResults =
  string | { test: string; results: TestVerdict[]; passedOnRetry: boolean; isCassette?: boolean };

/** What lists and trends need of a run. It is a small part of the record, so that a hundred fit in memory. */
export interface RunSummary {
  head: RunHead;
  figures: Figures;
  tests: TestResults[];
}

function resultsOf(run: RunRecord): TestResults[] {
  return [...testsOf(run).values()].map(({ name, takes, last, verdict }): TestResults => {
    // Only a test is retried. A bare cassette has one result in a run.
    if (!last.test) return { test: name, results: [verdict], passedOnRetry: false, isCassette: true };
    const results = takes.map(verdictOf);
    if (results.length === 1 && verdict === 'passed') return name;
    return { test: name, results, passedOnRetry: verdict === 'passed' && results.includes('failed') };
  });
}

export function summaryOf(run: RunRecord): RunSummary {
  const { takes, causes, gates, ...head } = run;
  return { head, figures: figuresOf(run), tests: resultsOf(run) };
}

/** The runs that passed or failed, oldest first. `runs` are newest first. */
export const endedRuns = (runs: RunSummary[]): RunSummary[] =>
  runs.filter(({ head: { status } }) => status === 'passed' || status === 'failed').reverse();
