import { RepriseError } from '../core/error.js';
import type { TestResult } from './client.js';
import type { Fixture, Fixtures, Reprise, TestOptions } from './fixture.js';
import type { FileTests } from './test-names.js';
import type { RunningTest } from './worker-variables.js';

/** One attempt of one test. It gets its take when it asks, or before it starts if Reprise is a set-up file. */
export class TestAttempt {
  #fixture?: Fixture;
  #asked?: Promise<Reprise>;

  /** `titlesOf` gives those of the test's suites, then its own. `parent` is the test that it is a subtest of. */
  constructor(
    private readonly fixtures: Fixtures,
    private readonly file: string,
    private readonly tests: FileTests,
    private readonly titlesOf: () => string[],
    private readonly parent?: TestAttempt,
  ) {}

  /** For the router. A subtest that has not asked belongs to its parent. */
  readonly callerOf = (): RunningTest | undefined => this.#fixture?.test ?? this.parent?.callerOf();

  /** Opens a take for a test that has not asked for one. */
  provide(options?: TestOptions): Promise<Reprise> {
    return this.#open(options);
  }

  /** A second call gives the same take. */
  async ask(options?: TestOptions): Promise<Reprise> {
    if (this.#asked && options)
      throw new RepriseError('bad_usage', 'This test has its take already. Give options to the first useReprise.');
    this.#asked ??= options && this.#fixture ? this.#replace(this.#fixture, options) : this.#open(options);
    return this.#asked;
  }

  /** Closes the take, and gives the error that must fail the test, if there is one. */
  async finish(result: TestResult): Promise<Error | undefined> {
    await this.#asked?.catch(() => {});
    return this.#fixture?.finish(result, !this.#asked);
  }

  #open(options?: TestOptions): Promise<Reprise> {
    this.#fixture ??= this.fixtures.open(this.file, this.tests, this.titlesOf(), options, this.parent?.callerOf());
    return this.#fixture.reprise;
  }

  async #replace(automatic: Fixture, options: TestOptions): Promise<Reprise> {
    const error = await automatic.finish(undefined, true);
    if (error) throw error;
    this.#fixture = undefined;
    return this.#open(options);
  }
}
