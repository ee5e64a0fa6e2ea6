import { DUMMY_BASE_URL } from '../app/config/dummy-variables.js';
import { baseUrlOf } from '../app/config/sdk-variables.js';
import { RepriseError } from '../core/error.js';
import type { Environment, Mode } from '../core/exchange.js';
import { DUMMY_KEY, ROUTES } from '../upstream/routes.js';
import { ControlClient, type RemoteTake, type TakeRequest, type TestResult } from './client.js';
import { CLI, findProxy } from './find-proxy.js';
import { noteEnclosingBase, OutsideCalls } from './outside-calls.js';
import { askRecordedAt } from './recorded-at.js';
import { router } from './router.js';
import { type FileTests, namesOf, projectOf, testFileOf } from './test-names.js';
import { recordedTool, type ToolFunction, type ToolOptions } from './tools/recorded-tool.js';
import { RunningTest, WorkerVariables } from './worker-variables.js';

/** One test's options. They go into the request that opens its take. */
export type TestOptions = Partial<Omit<TakeRequest, 'test' | 'shared'>>;

export interface StdioServer {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

/** What a test gets: its own take. */
export interface Reprise extends Pick<RemoteTake, 'url' | 'baseUrl' | 'mcpUrl' | 'report' | 'trajectory' | 'judge'> {
  readonly cassette: string;
  readonly mode: Mode;
  /** When the cassette was recorded, for a runner's fake clock. With nothing to replay, when the test began. */
  readonly recordedAt: Date;
  /** Wraps a function, so that its result or error is recorded in this test's cassette. In replay it does not run. */
  tool<Fn extends ToolFunction>(name: string, fn: Fn, options?: ToolOptions): Fn;
  /** The variables that send a process here, as in `{ env: { ...process.env, ...reprise.env } }`. */
  readonly env: Record<string, string>;
  /** What to give an MCP client in place of the stdio server `server`, which is then started only to go live. */
  mcpServer<Server extends StdioServer>(name: string, server: Server): Server & Required<StdioServer>;
}

export interface Fixture {
  test: RunningTest;
  reprise: Promise<Reprise>;
  /** Closes the take, and gives the error that must fail the test, if there is one. */
  finish(result: TestResult | undefined, isAutomatic: boolean): Promise<Error | undefined>;
}

/** Options for an SDK's constructor. */
export interface ClientOptions {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

const AMBIGUOUS_CALL = `A request was refused because it belongs to no one test: it was sent while several tests ran at once, or before useReprise() had been awaited.
In concurrent tests, give reprise.env to each subprocess, and reprise.baseUrl(route) to a client that a server or queue calls for them.`;
const NO_TEST = 'Reprise: this client follows the running test, but no test that asked for the fixture is running.';

function failure(text: string): Error {
  const error = new Error(text);
  // The stack would only show where the take was closed.
  error.stack = `Error: ${text}`;
  return error;
}

/** The fixtures of one test file or worker, whichever runner it belongs to. */
export class Fixtures {
  /** Closing may wait for a generation that is still being recorded. */
  readonly closingMs = 30_000;
  readonly #project = projectOf(process.cwd());
  readonly #variables: WorkerVariables;
  /** The files that the proxy has been told of, as the path and the runner's project. */
  readonly #described = new Map<string, { all?: string[][]; sent: Promise<void> }>();
  #client?: Promise<ControlClient>;
  #outside?: OutsideCalls;

  /** `runner` is the id of the runner's main process. `own` and `realm` are the tests' `process` and globals. */
  constructor(
    private readonly runner: number,
    private readonly own: { env: Environment } = process,
    private readonly realm = globalThis,
  ) {
    this.#variables = new WorkerVariables(() => [own.env, process.env]);
    noteEnclosingBase(own.env);
  }

  /** Called when Reprise is the runner's set-up file: calls outside any test are then recorded too. */
  coverOutsideCalls(): void {
    this.#outside = new OutsideCalls(this.#project, this.runner, [this.own.env, process.env]);
    this.#variables.isSuitesOwn = this.#outside.isSuitesOwn;
  }

  /**
   * As a set-up file, runs after the test file's imports and before its hooks. With `isUrgent`, it blocks until it is
   * done.
   */
  async beginFile(isUrgent = false): Promise<void> {
    if (isUrgent) this.#variables.setOutside(this.#outside?.open().take as RemoteTake);
    this.#client ??= this.#connect();
    this.#variables.setOutside(await this.#outside?.openWith(await this.#client));
  }

  /** `titles` are those of the test's suites, then its own. */
  open(file: string, tests: FileTests, titles: string[], options: TestOptions = {}, parent?: RunningTest): Fixture {
    const names = namesOf(this.#project, file, titles);
    const test = new RunningTest(parent);
    this.#variables.join(test);
    const request = { ...options, ...names, cassette: options.cassette ?? names.cassette };
    const reprise = this.#enter(test, request, file, tests);
    let finished: Promise<Error | undefined> | undefined;
    const finish: Fixture['finish'] = (result, isAutomatic) => {
      finished ??= reprise.then(
        () => this.#finish(test, result, isAutomatic),
        () => undefined,
      );
      return finished;
    };
    return { test, reprise, finish };
  }

  /** Prints the summary. It throws if a call outside the tests has missed, as the agent may have swallowed that. */
  async endFile(): Promise<void> {
    this.#variables.setOutside(undefined);
    const report = await this.#outside?.release()?.close();
    if (report) this.#client ??= this.#connect();
    // If there is no proxy, the tests have reported that already.
    const summary = await this.#client?.then((client) => client.summary()).catch(() => '');
    if (summary) process.stderr.write(`${summary}\n`);
    if (report && !report.ok) throw failure(`A call outside any test failed.\n${report.summary}`);
  }

  /**
   * Options for a client that is made once, outside any test, and has no key. Each request goes to the take of the
   * running test.
   */
  readonly followTest = (route: string): ClientOptions => ({
    baseURL: baseUrlOf(DUMMY_BASE_URL, route),
    apiKey: (ROUTES.get(route)?.keys ?? []).map((name) => this.own.env[name]).find(Boolean) ?? DUMMY_KEY,
    fetch: async (input, init) => {
      const url = typeof input === 'object' && 'url' in input ? input.url : String(input);
      if (!url.startsWith(`${DUMMY_BASE_URL}/`)) return fetch(input, init);
      const found = router.redirect({ origin: DUMMY_BASE_URL, path: url.slice(DUMMY_BASE_URL.length) });
      // An SDK would retry a thrown error, and then show only "Connection error".
      if (!found) return Response.json({ error: { message: NO_TEST } }, { status: 400 });
      const target = found.origin + found.path;
      return fetch(input instanceof Request ? new Request(target, input) : target, init);
    },
  });

  async #enter(test: RunningTest, request: TakeRequest, file: string, tests: FileTests): Promise<Reprise> {
    try {
      this.#client ??= this.#connect();
      const client = await this.#client;
      const take = await client.open(request);
      await this.#variables.enter(test, take, client);
      if (take.opened.isNew) await this.#describe(client, file, tests);
      return this.#view(take, request.cassette);
    } catch (error) {
      await Promise.allSettled([this.#variables.leave(test), test.take?.close('failed')]);
      throw error;
    }
  }

  /** Tells the proxy once which tests a file has, so that a renamed one finds its cassette. */
  #describe(client: ControlClient, file: string, tests: FileTests): Promise<void> {
    const key = JSON.stringify([file, tests.project]);
    const known = this.#described.get(key);
    // A worker that is kept while watching gets a new list each time that the file runs.
    if (known && known.all === tests.all) return known.sent;
    const sent = client.describeFile(testFileOf(this.#project, file, tests));
    this.#described.set(key, { all: tests.all, sent });
    return sent;
  }

  async #connect(): Promise<ControlClient> {
    const env = this.#outside?.proxyVariables ?? { ...this.own.env };
    return new ControlClient(await findProxy(this.#project, this.runner, env), env.REPRISE_TOKEN);
  }

  #view(take: RemoteTake, cassette: string): Reprise {
    const env = this.#variables.variables(take, this.own.env);
    const path = Object.entries(env).filter(([name]) => name.toUpperCase() === 'PATH');
    const recordedAt = (): Date => new this.realm.Date(askRecordedAt(take, this.own.env.REPRISE_TOKEN));
    return {
      cassette,
      env,
      url: take.url,
      mode: take.mode,
      get recordedAt() {
        return recordedAt();
      },
      tool: (name, fn, options) => recordedTool(name, fn, options, () => take.url, this.realm),
      baseUrl: (route) => take.baseUrl(route),
      mcpUrl: (name) => take.mcpUrl(name),
      report: () => take.report(),
      judge: (...args) => take.judge(...args),
      trajectory: (options) => take.trajectory(options),
      mcpServer: (name, server) => {
        if (typeof server?.command !== 'string')
          throw new RepriseError('bad_usage', 'mcpServer takes a name and the real server, as { command, args }.');
        return {
          ...server,
          command: process.execPath,
          args: [CLI, 'mcp', name, '--', server.command, ...(server.args ?? [])],
          env: { ...Object.fromEntries(path), ...server.env, REPRISE_URL: take.url },
        };
      },
    };
  }

  async #finish(test: RunningTest, result: TestResult | undefined, automatic: boolean): Promise<Error | undefined> {
    test.hasFailed = result === 'failed';
    const hasAmbiguousCall = await this.#variables.leave(test);
    const closing = { automatic, called: test.otherHosts };
    const report = await (test.take as RemoteTake).close(hasAmbiguousCall ? 'failed' : result, closing);
    const faults = [...(hasAmbiguousCall ? [AMBIGUOUS_CALL] : []), ...(report.ok ? [] : [report.summary])];
    return faults.length ? failure(faults.join('\n\n')) : undefined;
  }
}
