import { wholeCommand } from './figures.js';
import { type RunRecord, type TestTakes, type TestVerdict, testsOf, tokensOf } from './run-record.js';
import type { RunSummary, TestResults } from './run-summary.js';

export interface TestChange {
  test: string;
  /** Each as in `passed → failed`. */
  changes: string[];
}

function factsOf({ verdict, last, takes }: TestTakes): Record<string, string | number> {
  return { result: verdict, tries: takes.length, ...last.counts, tokens: tokensOf(last) };
}

/** The tests that came out differently. Times are left out, as they always differ. */
export function changesBetween(before: RunRecord, after: RunRecord): TestChange[] {
  const [old, present] = [testsOf(before), testsOf(after)];
  return [...new Set([...old.keys(), ...present.keys()])].sort().flatMap((test) => {
    const [was, is] = [old.get(test), present.get(test)];
    if (!was || !is) return { test, changes: [is ? `new, ${is.verdict}` : 'did not run'] };
    const [from, to] = [factsOf(was), factsOf(is)];
    const changes = Object.keys(from).flatMap((key) =>
      from[key] === to[key] ? [] : `${key === 'result' ? '' : `${key} `}${from[key]} → ${to[key]}`,
    );
    const used = new Set(was.last.used);
    if (!changes.length && is.last.used.some((key) => !used.has(key))) changes.push('other recordings');
    return changes.length ? { test, changes } : [];
  });
}

export interface Flapping {
  test: string;
  /** Given if `test` is a cassette that stands for one. */
  command?: string;
  /** Oldest first, with each retry. */
  results: TestVerdict[];
  flips: number;
  /** True if it failed and passed within one run. */
  passedOnRetry: boolean;
}

/** A test that broke and was then mended has flipped twice. */
const FEWEST_FLIPS = 3;
const PASSED: TestVerdict[] = ['passed'];

/** `runs` are newest first. */
export function flappingIn(runs: RunSummary[]): Flapping[] {
  const tests = new Map<string, Flapping>();
  for (const run of runs.toReversed()) {
    for (const own of run.tests) {
      const {
        test: name,
        results,
        passedOnRetry,
        isCassette,
      }: Exclude<TestResults, string> = typeof own === 'string'
        ? { test: own, results: PASSED, passedOnRetry: false }
        : own;
      // Commands that share a cassette, such as `default`, are different tests.
      const command = isCassette ? wholeCommand(run.head) : undefined;
      const key = isCassette ? `${name}\0${command}` : name;
      const test = tests.get(key) ?? { test: name, command, results: [], flips: 0, passedOnRetry: false };
      test.passedOnRetry ||= passedOnRetry;
      for (const result of results.filter((each) => each === 'passed' || each === 'failed')) {
        if (test.results.length && test.results.at(-1) !== result) test.flips++;
        test.results.push(result);
      }
      tests.set(key, test);
    }
  }
  return [...tests.values()]
    .filter(({ flips, passedOnRetry }) => flips >= FEWEST_FLIPS || passedOnRetry)
    .sort((one, other) => other.flips - one.flips);
}
