import { AsyncLocalStorage } from 'node:async_hooks';
import { RepriseError } from '../core/error.js';
import { type Fixture, Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { titleKeeper } from './test-names.js';

export { matchers } from './matchers.js';

// What is used of jest-circus's state. No public API tells a test's suites or its result.
interface Entry {
  type: 'test';
  name: string;
  concurrent: boolean;
  failing: boolean;
  errors: unknown[];
  status?: string | null;
  fn: () => unknown;
}
interface Block {
  type: 'describeBlock';
  name: string;
  children: (Block | Entry)[];
  hooks: { fn: unknown }[];
}
interface Circus {
  rootDescribeBlock: Block;
  currentlyRunningTest?: Entry | null;
}

interface ExpectState {
  testPath?: string;
  assertionCalls: number;
  expectedAssertionsNumber: number | null;
  isExpectingAssertions: boolean;
  suppressedErrors: unknown[];
}

/** One try of a test. */
interface Attempt {
  entry: Entry;
  opening?: Promise<Fixture>;
}

const isWorkerProcess = !!process.send && /processChild\.js$/.test(process.argv[1] ?? '');

/** The takes of one Jest test file. */
export class JestFile {
  readonly fixtures: Fixtures;
  /** Closing may wait for a generation that is still being recorded. */
  readonly closingMs = 30_000;
  readonly #circus: Circus;
  readonly #titles = new Map<Entry, string[]>();
  readonly #attempts = new Map<Entry, Attempt>();
  readonly #concurrent = new AsyncLocalStorage<Attempt>();

  constructor(
    sandbox: typeof globalThis,
    private readonly expectState: () => ExpectState,
  ) {
    const key = Object.getOwnPropertySymbols(sandbox).find(({ description }) => description === 'JEST_STATE_SYMBOL');
    if (!key) throw new RepriseError('bad_usage', "reprise-proxy/jest needs Jest's default test runner, jest-circus.");
    this.#circus = Reflect.get(sandbox, key);
    this.fixtures = new Fixtures(isWorkerProcess ? process.ppid : process.pid, sandbox.process);
  }

  /** Runs when all tests are declared, and none has been shuffled or filtered out. */
  prepare(): void {
    const keep = titleKeeper();
    const visit = ({ children }: Block, above: string[]): void => {
      for (const child of children) {
        if (child.type === 'describeBlock') visit(child, [...above, child.name]);
        else {
          this.#titles.set(child, keep([...above, child.name]));
          if (child.concurrent && !child.fn.length) this.#follow(child);
        }
      }
    };
    const root = this.#circus.rootDescribeBlock;
    visit(root, []);
    // The file's own hooks may still use the take, and may fail the test.
    root.hooks.sort((a, b) => Number(a.fn === this.afterEach) - Number(b.fn === this.afterEach));
  }

  async use(options?: TestOptions): Promise<Reprise> {
    const attempt = this.#concurrent.getStore() ?? this.#sequential();
    if (attempt.opening && options)
      throw new RepriseError('bad_usage', 'This test has its take already. Give options to the first useReprise.');
    if (!attempt.opening) {
      const ended = this.closeEnded();
      this.#attempts.set(attempt.entry, attempt);
      const titles = this.#titles.get(attempt.entry) as string[];
      attempt.opening = ended.then(() => this.fixtures.open(this.expectState().testPath as string, titles, options));
    }
    return (await attempt.opening).reprise;
  }

  readonly afterEach = async (): Promise<void> => {
    const entry = this.#circus.currentlyRunningTest;
    const attempt = entry && !entry.concurrent && this.#attempts.get(entry);
    if (!attempt) return;
    // Jest adds these failures to the test only after its hooks.
    const { assertionCalls: calls, expectedAssertionsNumber: expected, isExpectingAssertions } = this.expectState();
    await this.#close(attempt, (expected ?? calls) === calls && (!isExpectingAssertions || calls > 0));
  };

  /** Closes the takes of concurrent tests that timed out. */
  async closeEnded(): Promise<void> {
    const ended = [...this.#attempts.values()].filter(({ entry }) => entry.concurrent && entry.status === 'done');
    await Promise.allSettled(ended.map((attempt) => this.#close(attempt, false)));
  }

  #sequential(): Attempt {
    const entry = this.#circus.currentlyRunningTest;
    if (entry && !entry.concurrent && this.#titles.has(entry)) return this.#attempts.get(entry) ?? { entry };
    throw new RepriseError(
      'bad_usage',
      'useReprise belongs in a test or in beforeEach, with reprise-proxy/jest imported at the top of the file. A concurrent test cannot take a done callback.',
    );
  }

  /** Jest runs no hooks for a concurrent test, and does not say which one is calling. */
  #follow(entry: Entry): void {
    const { fn } = entry;
    const run = async (context: unknown): Promise<void> => {
      const earlier = this.#attempts.get(entry);
      if (earlier) await this.#close(earlier, false).catch(() => {});
      // A retry starts with the status of the try before.
      entry.status = null;
      const attempt = { entry };
      try {
        await this.#concurrent.run(attempt, () => fn.call(context));
      } catch (error) {
        await this.#close(attempt, false).catch((fault) => entry.failing || entry.errors.push(fault));
        throw error;
      }
      await this.#close(attempt, true);
    };
    entry.fn = function (this: unknown) {
      return run(this);
    };
  }

  async #close(attempt: Attempt, seemsFine: boolean): Promise<void> {
    const { entry, opening } = attempt;
    if (this.#attempts.get(entry) !== attempt) return;
    this.#attempts.delete(entry);
    // A snapshot that differs throws nothing.
    const hasPassed =
      seemsFine && !entry.failing && !entry.errors.length && !this.expectState().suppressedErrors.length;
    const error = await (await opening?.catch(() => undefined))?.finish(hasPassed ? 'passed' : 'failed');
    if (error) throw error;
  }
}
