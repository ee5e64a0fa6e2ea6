import { baseUrlOf } from '../config/sdk-variables.js';
import { RepriseError } from '../core/error.js';
import { type Environment, hasTraffic, type Mode } from '../core/exchange.js';
import { printable } from '../core/text.js';
import { DUMMY_KEY, ROUTES } from '../upstream/routes.js';
import { Ambient } from './ambient.js';
import { ControlClient, type RemoteTake, type TakeReport, type TakeRequest, type TestResult } from './client.js';
import { CLI, findProxy } from './find-proxy.js';
import { namesOf, projectOf } from './test-names.js';

/** One test's options. They go into the request that opens its take. */
export type TestOptions = Partial<Omit<TakeRequest, 'test'>>;

export interface StdioServer {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

/** What a test gets: its own take. */
export interface Reprise extends Pick<RemoteTake, 'url' | 'baseUrl' | 'mcpUrl' | 'report' | 'trajectory' | 'judge'> {
  readonly cassette: string;
  readonly mode: Mode;
  /** The variables that send a process here, as in `{ env: { ...process.env, ...reprise.env } }`. */
  readonly env: Record<string, string>;
  /** What to give an MCP client in place of the stdio server `server`, which is then started only to go live. */
  mcpServer<Server extends StdioServer>(name: string, server: Server): Server & Required<StdioServer>;
}

export interface Fixture {
  reprise: Reprise;
  /** Closes the take, and gives the error that must fail the test, if there is one. */
  finish(result?: TestResult): Promise<Error | undefined>;
}

/** Options for an SDK's constructor. */
export interface ClientOptions {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

const NOWHERE = 'http://reprise.invalid';
const STRAY = `A request was sent through process.env or followTest() while several tests ran at once, so it belongs to none of them.
In concurrent tests, give each client reprise.baseUrl(route), and each subprocess reprise.env.`;
const NO_TEST = 'Reprise: this client follows the running test, but no test that asked for the fixture is running.';

const nothingCame = (cassette: string): string =>
  `! reprise: no request reached "${cassette}". If the test called a model, it went around its cassette, perhaps to the real provider. A client made before the test began needs followTest(), and useReprise() needs await.`;

function failure(text: string): Error {
  const error = new Error(text);
  // The place where the take was closed says nothing.
  error.stack = `Error: ${text}`;
  return error;
}

/** The fixtures of one test file or worker, whichever runner it belongs to. */
export class Fixtures {
  readonly #project = projectOf(process.cwd());
  readonly #ambient: Ambient;
  #client?: Promise<ControlClient>;
  #hasWarned = false;

  /** `runner` is the id of the runner's main process. `own` is `process` as the tests see it. */
  constructor(
    private readonly runner: number,
    private readonly own: { env: Environment } = process,
  ) {
    this.#ambient = new Ambient(() => [own.env, process.env]);
  }

  /** `titles` are those of the test's suites, then its own. */
  async open(file: string, titles: string[], options: TestOptions = {}): Promise<Fixture> {
    const { cassette, test } = namesOf(this.#project, file, titles);
    const request = { ...options, cassette: options.cassette ?? cassette, test };
    const ambient = this.#ambient;
    const member = ambient.join();
    try {
      this.#client ??= this.#connect();
      const client = await this.#client;
      const take = await client.open(request);
      await ambient.enter(member, take, client);
      let finished: Promise<Error | undefined> | undefined;
      return {
        reprise: this.#view(take, request.cassette),
        finish: (result) => {
          finished ??= this.#finish(take, request.cassette, ambient.leave(member), result);
          return finished;
        },
      };
    } catch (error) {
      await Promise.allSettled([ambient.leave(member), member.take?.close('failed')]);
      throw error;
    }
  }

  /** Options for a client that is made once, outside any test. Each request goes to the take of the running test. */
  readonly followTest = (route: string): ClientOptions => ({
    baseURL: baseUrlOf(NOWHERE, route),
    apiKey: (ROUTES.get(route)?.keys ?? []).map((name) => this.own.env[name]).find(Boolean) ?? DUMMY_KEY,
    fetch: async (input, init) => {
      const url = typeof input === 'object' && 'url' in input ? input.url : String(input);
      if (!url.startsWith(`${NOWHERE}/`)) return fetch(input, init);
      const take = this.#ambient.current;
      // An SDK would retry a thrown error, and then show only "Connection error".
      if (!take) return Response.json({ error: { message: NO_TEST } }, { status: 400 });
      const target = take.url + url.slice(NOWHERE.length);
      return fetch(input instanceof Request ? new Request(target, input) : target, init);
    },
  });

  async #connect(): Promise<ControlClient> {
    const env = { ...this.own.env };
    return new ControlClient(await findProxy(this.#project, this.runner, env), env.REPRISE_TOKEN);
  }

  #view(take: RemoteTake, cassette: string): Reprise {
    const env = this.#ambient.variables(take, this.own.env);
    const path = Object.entries(env).filter(([name]) => name.toUpperCase() === 'PATH');
    return {
      cassette,
      env,
      url: take.url,
      mode: take.mode,
      baseUrl: (route) => take.baseUrl(route),
      mcpUrl: (name) => take.mcpUrl(name),
      report: () => take.report(),
      judge: (...args) => take.judge(...args),
      trajectory: () => take.trajectory(),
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

  async #finish(take: RemoteTake, cassette: string, leaving: Promise<boolean>, result?: TestResult) {
    const hasStrayed = await leaving;
    const report = await take.close(hasStrayed ? 'failed' : result);
    const faults = [...(hasStrayed ? [STRAY] : []), ...(report.ok ? [] : [report.summary])];
    if (faults.length) return failure(faults.join('\n\n'));
    this.#warn(report, cassette, result);
    return undefined;
  }

  #warn(report: TakeReport, cassette: string, result?: TestResult): void {
    const { unrecorded, unused, summary } = report;
    if (unrecorded.length || unused.length) process.stderr.write(`${summary}\n`);
    if (this.#hasWarned || result === 'skipped' || hasTraffic(report)) return;
    this.#hasWarned = true;
    process.stderr.write(`${printable(nothingCame(cassette))}\n`);
  }
}
