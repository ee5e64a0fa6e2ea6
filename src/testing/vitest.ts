import { isMainThread } from 'node:worker_threads';
import { test as base, expect, type RunnerTask, type RunnerTestCase, type RunnerTestFile, type TestAPI } from 'vitest';
import type { TestResult } from './client.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { matchers, type RepriseMatchers } from './matchers.js';
import { titleKeeper } from './test-names.js';

export type { Reprise, TestOptions };

declare module 'vitest' {
  interface Matchers extends RepriseMatchers {}
  interface TaskMeta {
    reprise?: TestOptions;
  }
}

export interface RepriseFixtures {
  reprise: Reprise;
  /** Options for every test that it is overridden for. One test's go in its `meta.reprise`. */
  repriseOptions: TestOptions;
}

expect.extend(matchers);

const fixtures = new Fixtures(isMainThread ? process.ppid : process.pid);
const titles = new WeakMap<RunnerTask, string[]>();

/** Names all of a file's tests, those filtered out too, so that a duplicate's number does not depend on the filter. */
function nameTests(file: RunnerTestFile): void {
  const keep = titleKeeper();
  const visit = (tasks: RunnerTask[], above: string[]): void => {
    // Shuffling reorders tasks, but their ids keep the order of the source.
    for (const task of tasks.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))) {
      if (task.type === 'suite') visit(task.tasks, [...above, task.name]);
      else titles.set(task, keep([...above, task.name]));
    }
  };
  // Projects may run one file with different models.
  visit(file.tasks, file.projectName ? [file.projectName] : []);
}

function resultOf({ result, fails }: RunnerTestCase): TestResult {
  if (result?.state === 'skip') return 'skipped';
  return result?.state === 'pass' && !fails ? 'passed' : 'failed';
}

/**
 * Vitest's `test`, with the fixture `reprise`.
 *
 * @example
 * test('applies a coupon', async ({ reprise }) => {
 *   const openai = new OpenAI();
 * });
 */
export const test: TestAPI<RepriseFixtures> = base.extend<RepriseFixtures>({
  repriseOptions: {},
  reprise: async ({ task, onTestFinished, repriseOptions }, use) => {
    if (!titles.has(task)) nameTests(task.file);
    const options = { ...repriseOptions, ...task.meta.reprise };
    const opening = fixtures.open(task.file.filepath, titles.get(task) as string[], options);
    // This runs after every hook and other fixture, when the result is known, and even if opening outlasted the test.
    onTestFinished(async () => {
      const error = await (await opening.catch(() => undefined))?.finish(resultOf(task));
      if (error) throw error;
    });
    await use((await opening).reprise);
  },
});

export const it = test;
export const { followTest } = fixtures;
