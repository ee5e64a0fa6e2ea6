import type { Mode, Outcome } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';

export const RUN_FORMAT = 1;

/** `unknown` is for a cassette that stands for a test, if the command's end does not say how that test did. */
export type TestVerdict = 'passed' | 'failed' | 'skipped' | 'unfinished' | 'unknown';

export interface Totals {
  counts: Record<Outcome, number>;
  /** `live` were spent; `saved` are what the replayed calls cost when they were recorded. */
  tokens: { live: number; saved: number };
  /** How long the replayed calls took when they were recorded. */
  savedMs: number;
  startedAt: string;
  ms: number;
  /** Requests that went live and have no recording. */
  unrecorded: string[];
  errors: string[];
}

export interface TakeRecord extends Totals {
  cassette: string;
  /** The cassette's folder inside the run's `dir`. */
  folder: string;
  mode: Mode;
  test?: { file: string; title: string };
  /** True if the test's file was found from the working folder. Otherwise its later absence proves nothing. */
  hasFile?: boolean;
  /** How the test itself ended, if its runner said. */
  result?: 'passed' | 'failed' | 'skipped';
  /** False if anything missed, was refused, or could not be saved. */
  ok: boolean;
  /** Which of the run's causes of misses occurred in it, by their numbers. */
  causes: number[];
  /** The recordings that it replayed or recorded, as `FOLDER/FILE#ID`. Some may be in the shared cassette. */
  used: string[];
}

export interface CauseRecord {
  /** The run's short id and the number, as in `24baa4-1`. */
  id: string;
  number: number;
  count: number;
  cassette: string;
  target: string;
  reason: string;
  changes: { place: string; recorded?: string; present?: string }[];
  /** The diagnosis, as the summary prints it. */
  text: string;
}

/** A check of the whole run, such as that of `--shadow`. */
export interface GateRecord {
  name: string;
  ok: boolean;
  /** The verdict, in one line. */
  summary: string;
  /** The figures and examples behind it, as the terminal shows them. */
  details: string;
}

/** One run, as `schemas/run.schema.json` describes it. */
export interface RunRecord extends Totals {
  format: typeof RUN_FORMAT;
  /** Sorts by the time of the start. */
  id: string;
  kind: 'run' | 'attach' | 'serve';
  status: 'running' | 'passed' | 'failed' | 'aborted';
  command: string[];
  /** Test filters that were given in variables, such as `PYTEST_ADDOPTS`. */
  filters?: string[];
  /** A hash of other variables that may choose tests, such as `TEST_SUITE`. */
  selection?: string;
  /** Known only to `reprise run`. */
  exitCode?: number;
  commit?: string;
  branch?: string;
  mode: Mode;
  /** The cassettes' folder, relative to the working folder, with `/`. */
  dir: string;
  /** The proxy's process, a hash of its machine's name, and the test runner that it was attached to. */
  process: { pid: number; host: string; runner?: number };
  causes: CauseRecord[];
  /** The summary of one that failed is among the `errors` too. */
  gates?: GateRecord[];
  /** In the order in which they closed. */
  takes: TakeRecord[];
}

/** A run without the parts that grow with its suite. */
export type RunHead = Omit<RunRecord, 'takes' | 'causes' | 'gates'>;

export function verdictOf({ ok, result, test }: TakeRecord): TestVerdict {
  return ok ? (result ?? (test ? 'unfinished' : 'passed')) : 'failed';
}

/** What stays the same from run to run: a take's test, or else its cassette. */
export const nameOf = ({ test, cassette }: TakeRecord): string => (test ? `${test.file} > ${test.title}` : cassette);

/** A test's takes in one run. There are several if it was retried, and then the last one counts. */
export interface TestTakes {
  name: string;
  takes: TakeRecord[];
  last: TakeRecord;
  verdict: TestVerdict;
}

type TestSource = Pick<RunRecord, 'takes'> & Partial<Pick<RunRecord, 'status' | 'exitCode'>>;

/** The verdict of a cassette that has no fault of its own, and for which no runner gave a result. */
function verdictByCommand({ status, exitCode }: TestSource, isOnlyTest: boolean): TestVerdict {
  if (status === 'running') return 'unfinished';
  if (status === 'aborted') return 'unknown';
  if (!exitCode) return 'passed';
  return isOnlyTest ? 'failed' : 'unknown';
}

export function testsOf(run: TestSource): Map<string, TestTakes> {
  const tests = new Map<string, TestTakes>();
  const byName = grouped(run.takes, nameOf);
  for (const [name, own] of byName) {
    const last = own.at(-1) as TakeRecord;
    const isByCommand = last.ok && !last.test && !last.result;
    const verdict = isByCommand ? verdictByCommand(run, byName.size === 1) : verdictOf(last);
    tests.set(name, { name, takes: own, last, verdict });
  }
  return tests;
}

export const tokensOf = ({ tokens }: Totals): number => tokens.live + tokens.saved;
