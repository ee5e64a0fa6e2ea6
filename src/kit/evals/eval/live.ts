import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { variablesOf } from '../../../app/config/dotenv.js';
import type { Config } from '../../../app/config/resolve.js';
import { startOwnProxy } from '../../../app/own-proxy.js';
import { postThrough, sendThrough, withoutReprisePrefix } from '../../../app/post-through.js';
import type { RepriseProxy } from '../../../app/proxy.js';
import { messageOf, RepriseError } from '../../../core/error.js';
import { type Environment, type Exchange, type Headers, MCP, type Request } from '../../../core/exchange.js';
import type { Post } from '../../../core/post.js';
import { totalOf } from '../../../core/step.js';
import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
import { answerOf } from '../../../dialects/conversation.js';
import type { Run } from '../../../take/run.js';
import type { WatchedExchange, WatchedTake } from '../../../take/watcher.js';
import { type Trajectory, trajectoryOf } from '../../../trajectory/trajectory.js';
import { Pace } from './pace.js';
import { type CallFailure, troubleOf } from './trouble.js';

const CHARACTERS_A_TOKEN = 4;

export type LaunchCommand = (
  command: string[],
  proxy: RepriseProxy,
  env: Headers,
) => Promise<{ code: number; hasStarted: boolean; isInterrupted: boolean }>;

/** What came of sending a request or running a command. */
export interface TrialRun {
  exchanges: Exchange[];
  trajectory: Trajectory;
  exitCode?: number;
  trouble?: CallFailure;
}

type IsResult = (trouble: CallFailure) => boolean;

/** A stream may report no usage. Its tokens are then estimated, so that it still counts against the budget. */
function tokensOf({ request, reply }: Exchange): number {
  if (!reply || reply.status >= 300 || request.method === MCP) return 0;
  const { usage, steps } = answerOf({ request, reply });
  const size = (): number => JSON.stringify(request.body).length + sumOf(steps, ({ text }) => text.length);
  return totalOf(usage) || Math.ceil(size() / CHARACTERS_A_TOKEN);
}

function attemptOf(journal: WatchedExchange[], { redactor }: WatchedTake, run: Run): TrialRun {
  const exchanges = journal.map((each) => each.read()).sort((a, b) => a.startedAt - b.startedAt);
  const surroundings = { folders: run.folders, rules: run.fingerprinter.rules };
  return { exchanges, trajectory: trajectoryOf(exchanges, redactor, surroundings) };
}

/** Makes an eval's live calls. It counts what is spent, and waits when a provider says so. */
export class LiveRunner {
  tokens = 0;
  calls = 0;
  readonly pace: Pace;
  readonly #config: Config;
  readonly #env: Environment;
  #proxy?: Promise<RepriseProxy>;

  constructor(
    config: Config,
    private readonly launch: LaunchCommand,
    say: (line: string) => void,
    private readonly maxTokens = Number.POSITIVE_INFINITY,
  ) {
    this.pace = new Pace(say);
    this.#env = variablesOf(config);
    this.#config = {
      ...config,
      mode: 'passthrough',
      routeMode: {},
      mcpMode: undefined,
      script: undefined,
      notices: [],
      logLevel: 'silent',
      store: undefined,
      // A command's fixture may ask for a take that records, so the real cassettes are out of reach.
      dir: mkdtempSync(path.join(tmpdir(), 'reprise-eval-')),
    };
  }

  async close(): Promise<void> {
    await (await this.#proxy?.catch(() => undefined))?.stop(0);
    rmSync(this.#config.dir, { recursive: true, force: true });
  }

  readonly post: Post = async (...call) =>
    (await this.#call((base) => postThrough(base, this.#env)(...call))).value ?? null;

  /** A failure for which `isResult` holds is not tried again, and is returned as the run's `trouble`. */
  send(request: Request, isResult?: IsResult): Promise<TrialRun> {
    const use = async (base: string): Promise<void> => {
      const reply = await sendThrough(base, this.#env, request, this.pace.signal);
      const text = await reply.text();
      if (reply.headers.has('x-reprise-error'))
        throw new Error(withoutReprisePrefix(JSON.parse(text).error?.message ?? text));
    };
    return this.#call(use, isResult);
  }

  /** A command may have effects, so it is not tried again. Its SDK retries its calls. */
  async run(command: string[], env: Headers): Promise<TrialRun> {
    await this.pace.turn();
    const proxy = await startOwnProxy(this.#config, { intercept: this.#config.intercept });
    const journal: WatchedExchange[] = [];
    let last: WatchedTake | undefined;
    let isCut = false;
    proxy.run.watch({
      exchanged: (take, exchange) => {
        last = take;
        journal.push(exchange);
        // It was sent after the stop, by a command that may never end its loop.
        isCut ||= !!this.pace.stopped;
        if (isCut) void proxy.stop(0);
        this.#count(exchange.read());
      },
    });
    const apart = { REPRISE_MODE: 'passthrough', REPRISE_DIR: this.#config.dir, REPRISE_STORE: '' };
    const { code, hasStarted, isInterrupted } = await this.launch(command, proxy, { ...apart, ...env });
    await proxy.stop(1000);
    if (!hasStarted) this.pace.stopped ??= 'a command could not start';
    if (!hasStarted || isInterrupted || (isCut && code))
      throw new Error(this.pace.stopped ?? 'a signal ended the command');
    const attempt = last && attemptOf(journal, last, proxy.run);
    if (!attempt || attempt.exchanges.every(({ request }) => request.method === MCP))
      throw new Error(`No call to a model reached Reprise, and the command exited with ${code}`);
    // Only the last try of each request counts. A 404 or the like fails the trial only if it was the command's last POST.
    const posts = attempt.exchanges.filter(({ request }) => request.method === 'POST');
    for (const exchange of new Map(posts.map((each) => [JSON.stringify(each.request), each])).values()) {
      const trouble = troubleOf(exchange);
      if (!trouble || !(trouble.mayPass || trouble.isFatal || exchange === posts.at(-1))) continue;
      this.pace.heed(trouble);
      throw new Error(trouble.message);
    }
    return { ...attempt, exitCode: code };
  }

  #count(exchange: Exchange): void {
    this.calls++;
    this.tokens += tokensOf(exchange);
    if (this.tokens >= this.maxTokens)
      this.pace.stopped ??= `the budget of ${plural(this.maxTokens, 'token')} is spent`;
    const { maxLive = Number.POSITIVE_INFINITY } = this.#config;
    if (this.calls >= maxLive) this.pace.stopped ??= `--max-live allows ${plural(maxLive, 'call')}`;
  }

  async #call<T>(use: (base: string) => Promise<T>, isResult?: IsResult): Promise<TrialRun & { value?: T }> {
    this.#proxy ??= startOwnProxy(this.#config);
    const { run, url } = await this.#proxy;
    return this.pace.retry<TrialRun & { value?: T }>(async () => {
      const take = run.open({ cassette: 'eval', mode: 'passthrough' });
      const journal: WatchedExchange[] = [];
      const unwatch = run.watch({ exchanged: (own, exchange) => void (own === take && journal.push(exchange)) });
      const [result] = await Promise.allSettled([use(`${url}/t/${take.id}`)]);
      await run.close(take, 1000);
      unwatch();
      const attempt = attemptOf(journal, take, run);
      for (const exchange of attempt.exchanges) this.#count(exchange);
      const trouble = attempt.exchanges[0] && troubleOf(attempt.exchanges[0]);
      if (!trouble && result.status === 'fulfilled') return { value: { ...attempt, value: result.value } };
      const own = result.status === 'rejected' && !attempt.exchanges[0]?.reply ? messageOf(result.reason) : undefined;
      const message = take.redactor.text(own ?? trouble?.message ?? 'The reply is not JSON');
      if (trouble && !this.pace.signal.aborted && isResult?.(trouble))
        return { value: { ...attempt, trouble: { ...trouble, message } } };
      return { error: new RepriseError('upstream_failed', message), trouble: trouble && { ...trouble, message } };
    });
  }
}
