import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import { RepriseError } from '../core/error.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { router } from './router.js';
import { TestAttempt } from './test-attempt.js';
import { type FileTests, uniqueTitles } from './test-names.js';

export { matchers } from './matchers.js';

// What is used of jest-circus's state. No public API tells a test's suites or its result.
interface CircusTest {
  type: 'test';
  name: string;
  concurrent: boolean;
  failing: boolean;
  errors: unknown[];
  status?: string | null;
  fn: (...args: unknown[]) => unknown;
}
interface CircusBlock {
  type: 'describeBlock';
  name: string;
  children: (CircusBlock | CircusTest)[];
  hooks: { type: string; fn: unknown }[];
}
interface Circus {
  rootDescribeBlock: CircusBlock;
  currentlyRunningTest?: CircusTest | null;
}

interface ExpectState {
  testPath?: string;
  assertionCalls: number;
  expectedAssertionsNumber: number | null;
  isExpectingAssertions: boolean;
  suppressedErrors: unknown[];
}

const isWorkerProcess = !!process.send && /processChild\.js$/.test(process.argv[1] ?? '');

/**
 * Makes the hook `own` the last of its type. Jest has listed the hooks before the first runs, so swap their contents.
 */
function runLast({ hooks }: CircusBlock, own: unknown): void {
  const { type } = hooks.find(({ fn }) => fn === own) ?? {};
  const alike = hooks.filter((hook) => hook.type === type);
  const sorted = alike.map((hook) => ({ ...hook })).sort((a, b) => Number(a.fn === own) - Number(b.fn === own));
  for (const [index, hook] of alike.entries()) Object.assign(hook, sorted[index]);
}

/** The takes of one Jest test file. */
export class JestFile {
  readonly fixtures: Fixtures;
  readonly #circus: Circus;
  readonly #titles = new Map<CircusTest, string[]>();
  readonly #tests: FileTests = {};
  readonly #attempts = new Map<CircusTest, TestAttempt>();
  /** Each test's latest attempt, even if it has ended. */
  readonly #latest = new WeakMap<CircusTest, TestAttempt>();
  readonly #concurrent = new AsyncLocalStorage<CircusTest>();

  constructor(
    sandbox: typeof globalThis,
    private readonly expectState: () => ExpectState,
    /** True if the config names `reprise-proxy/jest` in `setupFilesAfterEnv`. */
    private readonly isSetupFile: boolean,
  ) {
    const key = Object.getOwnPropertySymbols(sandbox).find(({ description }) => description === 'JEST_STATE_SYMBOL');
    if (!key) throw new RepriseError('bad_usage', "reprise-proxy/jest needs Jest's default test runner, jest-circus.");
    this.#circus = Reflect.get(sandbox, key);
    this.fixtures = new Fixtures(isWorkerProcess ? process.ppid : process.pid, sandbox.process, sandbox);
    // A worker runs the files of several projects.
    router.outside = undefined;
    if (isSetupFile) this.fixtures.coverOutsideCalls();
  }

  /** Runs when all tests are declared, and none has been shuffled or filtered out. */
  prepare(): void {
    const unique = uniqueTitles();
    const visit = ({ children }: CircusBlock, above: string[]): void => {
      for (const child of children) {
        if (child.type === 'describeBlock') visit(child, [...above, child.name]);
        else {
          this.#titles.set(child, unique([...above, child.name]));
          if (child.concurrent && !child.fn.length) this.#follow(child);
          else this.#scope(child);
        }
      }
    };
    const root = this.#circus.rootDescribeBlock;
    visit(root, []);
    this.#tests.all = [...this.#titles.values()];
    // The file's own hooks may still use the take, and may fail the test.
    runLast(root, this.afterEach);
    runLast(root, this.afterAll);
  }

  async use(options?: TestOptions): Promise<Reprise> {
    const entry = this.#concurrent.getStore() ?? this.#sequential();
    await this.#closeEnded();
    return (this.#attempts.get(entry) ?? this.#begin(entry)).ask(options);
  }

  readonly beforeEach = async (): Promise<void> => {
    const entry = this.#circus.currentlyRunningTest;
    await this.#closeEnded();
    if (entry && !entry.concurrent && this.#titles.has(entry)) await this.#begin(entry).provide();
  };

  readonly afterEach = async (): Promise<void> => {
    const entry = this.#circus.currentlyRunningTest;
    if (!entry || entry.concurrent) return;
    // Jest adds these failures to the test only after its hooks.
    const { assertionCalls: calls, expectedAssertionsNumber: expected, isExpectingAssertions } = this.expectState();
    await this.#close(entry, (expected ?? calls) === calls && (!isExpectingAssertions || calls > 0));
  };

  readonly afterAll = async (): Promise<void> => {
    await this.#closeEnded();
    await this.fixtures.endFile();
  };

  /** Closes the takes of concurrent tests that timed out. */
  async #closeEnded(): Promise<void> {
    const ended = [...this.#attempts.keys()].filter(({ concurrent, status }) => concurrent && status === 'done');
    await Promise.allSettled(ended.map((entry) => this.#close(entry, false)));
  }

  #begin(entry: CircusTest): TestAttempt {
    const file = this.expectState().testPath as string;
    const attempt = new TestAttempt(this.fixtures, file, this.#tests, () => this.#titles.get(entry) as string[]);
    this.#attempts.set(entry, attempt);
    this.#latest.set(entry, attempt);
    return attempt;
  }

  #sequential(): CircusTest {
    const entry = this.#circus.currentlyRunningTest;
    if (entry && !entry.concurrent && this.#titles.has(entry)) return entry;
    throw new RepriseError(
      'bad_usage',
      'useReprise belongs in a test or in beforeEach, with reprise-proxy/jest imported at the top of the file. A concurrent test cannot take a done callback.',
    );
  }

  /**
   * Runs a sequential test in its own scope, as Jest 29 may run it beside concurrent ones. Keeps `fn.length`, by which
   * Jest detects a `done` callback.
   */
  #scope(entry: CircusTest): void {
    const { fn } = entry;
    if (typeof fn !== 'function' || types.isGeneratorFunction(fn)) return;
    const callerOf = () => this.#latest.get(entry)?.callerOf();
    entry.fn = function (this: unknown, ...args) {
      return router.within(callerOf, () => fn.apply(this, args));
    };
    Object.defineProperty(entry.fn, 'length', { value: fn.length });
  }

  /** Jest runs no hooks for a concurrent test, and does not say which one is calling. */
  #follow(entry: CircusTest): void {
    const { fn } = entry;
    const run = async (context: unknown): Promise<void> => {
      await this.#close(entry, false).catch(() => {});
      // A retry starts with the status of the try before.
      entry.status = null;
      const attempt = this.#begin(entry);
      // A try that timed out may end while the next one runs.
      const close = async (seemsFine: boolean): Promise<unknown> =>
        this.#attempts.get(entry) === attempt && this.#close(entry, seemsFine);
      try {
        if (this.isSetupFile) await attempt.provide();
        await this.#concurrent.run(entry, () => router.within(attempt.callerOf, () => fn.call(context)));
      } catch (error) {
        await close(false).catch((fault) => entry.failing || entry.errors.push(fault));
        throw error;
      }
      await close(true);
    };
    entry.fn = function (this: unknown) {
      return run(this);
    };
  }

  async #close(entry: CircusTest, seemsFine: boolean): Promise<void> {
    const attempt = this.#attempts.get(entry);
    this.#attempts.delete(entry);
    // A snapshot that differs throws nothing.
    const hasPassed =
      seemsFine && !entry.failing && !entry.errors.length && !this.expectState().suppressedErrors.length;
    const error = await attempt?.finish(hasPassed ? 'passed' : 'failed');
    if (error) throw error;
  }
}
