import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { resolve } from 'node:path';
import { readDocument } from '../app/config/document.js';
import { baseUrlOf } from '../app/config/sdk-variables.js';
import { isRubricFile, type JudgeRequest, type Rubric, type Verdict } from '../app/evals.js';
import { type ErrorCode, messageOf, RepriseError, systemCode } from '../core/error.js';
import type { Environment, Mode } from '../core/exchange.js';
import { textAt, tryParse } from '../core/json.js';
import { takeMarker } from '../core/take-marker.js';
import type { CaptureSettings } from '../server/capture.js';
import type { OpenedTake, TakeReport, TakeRequest } from '../server/control.js';
import type { TestFile } from '../take/renames/gone-tests.js';
import type { TestResult } from '../take/take.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { DUMMY_KEY } from '../upstream/routes.js';
import { guarded } from './expected.js';

export { RepriseError } from '../core/error.js';
export type { Rubric, TakeReport, TakeRequest, TestResult, Trajectory, Verdict };

export interface TrajectoryOptions {
  /** Routes that have no model behind them, though Reprise cannot tell. */
  ignore?: string[];
}

type Send = <T>(method: string, path: string, body?: unknown) => Promise<T>;

/** What a fixture knows of a test, for the summary. */
interface CloseOptions {
  /** True if the test did not ask for its take. */
  automatic?: boolean;
  /** The `HOST:PORT` of its requests that did not go to the proxy. */
  called?: Iterable<string>;
}

/** A take on a running proxy. */
export class RemoteTake {
  readonly id: string;
  /** The base of its routes. */
  readonly url: string;
  readonly mode: Mode;
  /** The variables that send a process and its children here. Add them to your own. */
  readonly env: Record<string, string>;
  /** For a hook that redirects this process's requests. */
  readonly capture: CaptureSettings;
  readonly #send: Send;

  /** @internal */
  constructor(
    readonly opened: OpenedTake,
    send: Send,
    own: Environment,
  ) {
    const { id, url, mode, env, capture } = opened;
    this.capture = capture;
    this.id = id;
    this.url = url;
    this.mode = mode;
    // A dummy must not override a key that this process has set since the proxy started.
    const given = Object.entries(env).filter(([name, value]) => value !== DUMMY_KEY || !own[name]);
    this.env = { ...Object.fromEntries(given), ...takeMarker(url, own) };
    this.#send = send;
  }

  /** The base URL for a route's SDK, as in `new OpenAI({ baseURL: take.baseUrl('openai') })`. */
  baseUrl(route: string): string {
    return baseUrlOf(this.url, route);
  }

  /** The URL for a client of the HTTP MCP server `name`. */
  mcpUrl(name: string): string {
    return `${this.url}/mcp/${name}`;
  }

  report(): Promise<TakeReport> {
    return this.#send('GET', `takes/${this.id}`);
  }

  /** What has been sent and answered so far. */
  async trajectory({ ignore = [] }: TrajectoryOptions = {}): Promise<Trajectory> {
    const query = new URLSearchParams([ignore].flat().map((route): [string, string] => ['ignore', route]));
    return guarded(await this.#send('GET', `takes/${this.id}/trajectory?${query}`));
  }

  /**
   * Scores the last answer by a rubric: a built-in name, a file or an object. The judge's call is recorded in this
   * take.
   */
  async judge(rubric: string | Rubric, options: Omit<JudgeRequest, 'rubric'> = {}): Promise<Verdict> {
    const given = typeof rubric === 'string' && isRubricFile(rubric) ? readDocument(resolve(rubric), 'rubric') : rubric;
    return this.#send('POST', `takes/${this.id}/judge`, { ...options, rubric: given });
  }

  /** `result` is how the test itself ended. Check `ok` in the report: this does not throw on a miss. */
  close(result?: TestResult, { automatic, called = [] }: CloseOptions = {}): Promise<TakeReport> {
    const query = new URLSearchParams([...called].map((host): [string, string] => ['called', host]));
    if (result) query.set('result', result);
    if (automatic) query.set('automatic', 'true');
    return this.#send('DELETE', `takes/${this.id}?${query}`);
  }
}

/** The control API of the proxy at `url`. It does not use `fetch`, which tests often replace. */
export class ControlClient {
  readonly #origin: string;
  readonly #agent = new Agent({ keepAlive: true });

  constructor(
    url: string,
    private readonly token?: string,
  ) {
    if (!URL.canParse(url) || new URL(url).protocol !== 'http:')
      throw new RepriseError('bad_usage', "ControlClient needs the proxy's http:// URL, as in http://127.0.0.1:4747.");
    this.#origin = new URL(url).origin;
  }

  async open(options: TakeRequest): Promise<RemoteTake> {
    return this.adopt(await this.#send('POST', 'takes', options));
  }

  /** @internal For a take that another process has opened. */
  adopt(opened: OpenedTake): RemoteTake {
    return new RemoteTake(opened, this.#send, process.env);
  }

  /** @internal */
  async describeFile(file: TestFile): Promise<void> {
    await this.#send('POST', 'test-files', file);
  }

  /** @internal */
  captureOf(take: string): Promise<CaptureSettings> {
    return this.#send('GET', `takes/${take}/capture`);
  }

  /**
   * The part of the summary that has not been printed yet, for a runner that was started directly. It is empty under
   * `reprise run`, which has its own summary.
   */
  async summary(): Promise<string> {
    return (await this.#send<{ summary: string }>('POST', 'summary')).summary;
  }

  /** The report of all takes so far. */
  report(): Promise<TakeReport> {
    return this.#send('GET', 'report');
  }

  readonly #send: Send = async <T>(method: string, path: string, body?: unknown): Promise<T> => {
    const headers = this.token ? { 'x-reprise-token': this.token } : {};
    const outgoing = request(`${this.#origin}/_reprise/${path}`, { method, headers, agent: this.#agent });
    let [text, status] = ['', 0];
    try {
      const [reply] = (await once(outgoing.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
      status = reply.statusCode ?? 0;
      reply.setEncoding('utf8').on('data', (chunk: string) => {
        text += chunk;
      });
      await once(reply, 'end');
    } catch (error) {
      // The proxy closes an idle connection, which goes unnoticed while a test is in a long `execFileSync`.
      const wasClosed = outgoing.reusedSocket && !status && ['ECONNRESET', 'EPIPE'].includes(systemCode(error) ?? '');
      if (wasClosed) return this.#send(method, path, body);
      throw new RepriseError(
        'upstream_failed',
        `Cannot reach Reprise at ${this.#origin}: ${messageOf(error)}. Is it still running, and do the tests' network guards allow that address?`,
      );
    }
    const data = tryParse(text);
    if (status < 300 && data) return data as T;
    const message =
      textAt(data, 'error', 'message') ?? `${this.#origin} answered with status ${status}. Is it Reprise?`;
    throw new RepriseError((textAt(data, 'error', 'code') ?? 'internal') as ErrorCode, message);
  };
}
