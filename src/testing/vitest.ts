import { fileURLToPath } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import type { RunnerTask, RunnerTestCase, RunnerTestFile, TestAPI, TestContext } from 'vitest';
import * as vitest from 'vitest';
import { isSameFile } from '../core/files.js';
import type { TestResult } from './client.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { matchers, type RepriseMatchers } from './matchers.js';
import { router } from './router.js';
import { TestAttempt } from './test-attempt.js';
import { uniqueTitles } from './test-names.js';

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

vitest.expect.extend(matchers);

const fixtures = new Fixtures(isMainThread ? process.ppid : process.pid);
const titles = new WeakMap<RunnerTask, string[]>();
const allTitles = new WeakMap<RunnerTestFile, string[][]>();
const attempts = new WeakMap<RunnerTask, TestAttempt>();
const ended = new WeakMap<RunnerTask, TestAttempt>();

/** Names all of a file's tests, those filtered out too, so that a duplicate's number does not depend on the filter. */
function nameTests(file: RunnerTestFile): void {
  const unique = uniqueTitles();
  const all: string[][] = [];
  const visit = (tasks: RunnerTask[], above: string[]): void => {
    // Shuffling reorders tasks, but their ids keep the order of the source.
    for (const task of tasks.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))) {
      if (task.type === 'suite') visit(task.tasks, [...above, task.name]);
      else {
        const own = unique([...above, task.name]);
        titles.set(task, own);
        all.push(own);
      }
    }
  };
  // Projects may run one file with different models.
  visit(file.tasks, file.projectName ? [file.projectName] : []);
  allTitles.set(file, all);
}

function resultOf({ result, fails }: RunnerTestCase): TestResult {
  if (result?.state === 'skip') return 'skipped';
  return result?.state === 'pass' && !fails ? 'passed' : 'failed';
}

function attemptOf(task: RunnerTestCase, onTestFinished: TestContext['onTestFinished']): TestAttempt {
  const known = attempts.get(task);
  if (known) return known;
  if (!titles.has(task)) nameTests(task.file);
  const tests = { project: task.file.projectName, all: allTitles.get(task.file) };
  const attempt = new TestAttempt(fixtures, task.file.filepath, tests, () => titles.get(task) as string[]);
  attempts.set(task, attempt);
  // This runs after every hook and other fixture, when the result is known, and even if opening outlasted the test.
  onTestFinished(async () => {
    const error = await attempt.finish(resultOf(task)).finally(() => attempts.delete(task) && ended.set(task, attempt));
    if (error) throw error;
  });
  return attempt;
}

const callerOf = (task: RunnerTask) => () => (attempts.get(task) ?? ended.get(task))?.callerOf();

/** No public API tells a module that the config names it. */
function isSetupFile(): boolean {
  const files: string[] = Reflect.get(globalThis, '__vitest_worker__')?.config.setupFiles ?? [];
  return files.some((file) => isSameFile(file, fileURLToPath(import.meta.url)));
}

// Vitest 3 has no aroundEach.
vitest.aroundEach?.((runTest, { task }) => router.within(callerOf(task), runTest));
if (isSetupFile()) {
  fixtures.coverOutsideCalls();
  vitest.beforeAll(() => fixtures.beginFile(), fixtures.closingMs);
  vitest.beforeEach(async ({ task, onTestFinished }) => {
    await attemptOf(task, onTestFinished).provide(task.meta.reprise);
  });
  vitest.afterAll(() => fixtures.endFile(), fixtures.closingMs);
}

/**
 * Vitest's `test`, with the fixture `reprise`.
 *
 * @example
 * test('applies a coupon', async ({ reprise }) => {
 *   expect(await agent.run('Apply coupon SAVE10')).toContain('10%');
 * });
 */
export const test = vitest.test.extend<RepriseFixtures & { repriseFile: undefined }>({
  repriseFile: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      await use(undefined);
      if (!router.outside) await fixtures.endFile();
    },
    { scope: 'file' },
  ],
  repriseOptions: {},
  reprise: async ({ task, onTestFinished, repriseOptions, repriseFile: _ }, use) => {
    // Without isolation, only a worker's first file runs this module, and so has the aroundEach.
    router.enter(callerOf(task));
    const attempt = attemptOf(task, onTestFinished);
    // If Reprise is a set-up file, the test already has a take with its own options.
    const isProvided = attempt.callerOf() && !Object.keys(repriseOptions).length;
    await use(await attempt.ask(isProvided ? undefined : { ...repriseOptions, ...task.meta.reprise }));
  },
}) as unknown as TestAPI<RepriseFixtures>;

export const it = test;
export const { followTest } = fixtures;
