import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { variablesOf } from '../../../app/config/dotenv.js';
import type { Config } from '../../../app/config/resolve.js';
import { startOwnProxy } from '../../../app/own-proxy.js';
import { postThrough, sendThrough, withoutReprisePrefix } from '../../../app/post-through.js';
import type { RepriseProxy } from '../../../app/proxy.js';
import { messageOf, RepriseError } from '../../../core/error.js';
import { type Environment, type Exchange, type Headers, MCP, type Request, targetOf } from '../../../core/exchange.js';
import type { Post } from '../../../core/post.js';
import { totalOf } from '../../../core/step.js';
import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
import { answerOf } from '../../../dialects/conversation.js';
import { FileStore } from '../../../store/file-store.js';
import type { LiveCount } from '../../../take/live-policy.js';
import type { Run } from '../../../take/run.js';
import type { WatchedExchange, WatchedTake } from '../../../take/watcher.js';
import { isModelApi, withParsedBody } from '../../../trajectory/model-api.js';
import { type Trajectory, trajectoryOf } from '../../../trajectory/trajectory.js';
import { commandConfig, nestedProxyVariables, takeOptionsOf } from './command-modes.js';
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
  /** Says which request of a command had no recording, and was not allowed to go live. */
  miss?: string;
}

type IsResult = (trouble: CallFailure) => boolean;

const wentLive = ({ outcome }: Exchange): boolean => outcome === 'forwarded' || outcome === 'failed';

/** A stream may report no usage. Its tokens are then estimated, so that it still counts against the budget. */
function tokensOf(exchange: Exchange): number {
  const { request, reply } = exchange;
  if (!wentLive(exchange) || !reply || reply.status >= 300 || request.method === MCP) return 0;
  const { usage, steps } = answerOf({ request, reply });
  const size = (): number => JSON.stringify(request.body).length + sumOf(steps, ({ text }) => text.length);
  return totalOf(usage) || Math.ceil(size() / CHARACTERS_A_TOKEN);
}

function missOf(exchanges: Exchange[]): string | undefined {
  const request = exchanges.find(({ outcome }) => outcome === 'missed')?.request;
  if (!request) return undefined;
  const target = targetOf({ ...request, query: '' });
  return `${target} has no recording. To let it go live, add --route-mode ${request.route}=passthrough`;
}

function attemptOf(journal: WatchedExchange[], { redactor }: WatchedTake, run: Run): TrialRun {
  const exchanges = journal.map((each) => each.read()).sort((a, b) => a.startedAt - b.startedAt);
  const surroundings = { folders: run.folders, rules: run.fingerprinter.rules };
  return { exchanges, trajectory: trajectoryOf(exchanges, redactor, surroundings) };
}

/** Makes an eval's live calls. It counts what is spent, and waits when a provider says so. */
export class LiveRunner {
  tokens = 0;
  readonly pace: Pace;
  readonly #config: Config;
  readonly #commandConfig: Config;
  /** One for all its proxies. A call counts before it is sent, so calls that overlap cannot pass the limit. */
  readonly #liveCount: LiveCount = { calls: 0 };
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
    const quiet: Config = { ...config, notices: [], logLevel: 'silent' };
    this.#commandConfig = commandConfig(quiet);
    this.#config = {
      ...quiet,
      mode: 'passthrough',
      script: undefined,
      store: undefined,
      dir: mkdtempSync(path.join(tmpdir(), 'reprise-eval-')),
    };
  }

  get calls(): number {
    return this.#liveCount.calls;
  }

  async close(): Promise<void> {
    await (await this.#proxy?.catch(() => undefined))?.stop(0);
    rmSync(this.#config.dir, { recursive: true, force: true });
  }

  readonly post: Post = async (...call) =>
    (await this.#call((base) => postThrough(base, this.#env)(...call))).value ?? null;

  /** A failure for which `isResult` holds is not tried again, and is returned as the run's `trouble`. */
  async send(request: Request, isResult?: IsResult): Promise<TrialRun> {
    const { route } = request;
    if (this.#config.routeMode[route] === 'replay')
      throw new Error(`The route "${route}" is set to replay. To send this, add --route-mode ${route}=passthrough`);
    const use = async (base: string): Promise<void> => {
      const reply = await sendThrough(base, this.#env, request, this.pace.signal);
      const text = await reply.text();
      if (reply.headers.has('x-reprise-error'))
        throw new Error(withoutReprisePrefix(JSON.parse(text).error?.message ?? text));
    };
    return this.#call(use, isResult);
  }

  /** A command may have effects, so it is not tried again. Its SDK retries its calls. */
  async run(command: string[], env: Headers, cassette = this.#commandConfig.cassette): Promise<TrialRun> {
    await this.pace.turn();
    this.#checkLimit();
    const config = { ...this.#commandConfig, cassette };
    const store = new FileStore(config.dir, false);
    const proxy = await startOwnProxy(config, { intercept: config.intercept, store, liveCount: this.#liveCount });
    proxy.run.overrideOptions = (asked) => takeOptionsOf(asked, config);
    const journal: WatchedExchange[] = [];
    let last: WatchedTake | undefined;
    let isCut = false;
    proxy.run.watch({
      exchanged: (take, exchange) => {
        last = take;
        journal.push(exchange);
        const read = exchange.read();
        if (read.code === 'max_live') this.#stopAtLimit();
        // It was sent after the stop, by a command that may never end its loop.
        isCut ||= !!this.pace.stopped;
        if (isCut) void proxy.stop(0);
        this.#count(read);
      },
    });
    const variables = { ...nestedProxyVariables(this.#config.dir), ...env };
    const { code, hasStarted, isInterrupted } = await this.launch(command, proxy, variables);
    const [refusal] = (await proxy.stop(1000)).errors;
    if (!hasStarted) this.pace.stopped ??= 'a command could not start';
    if (!hasStarted || isInterrupted || (isCut && (code || refusal)))
      throw new Error(this.pace.stopped ?? 'a signal ended the command');
    // An agent may swallow the error, and still exit with 0.
    if (refusal) throw new Error(refusal);
    const attempt = last && attemptOf(journal, last, proxy.run);
    const miss = attempt && missOf(attempt.exchanges);
    const live = attempt?.exchanges.filter(wentLive) ?? [];
    if (
      !attempt ||
      !(miss || live.some(({ request }) => isModelApi(withParsedBody(request)) && request.method !== MCP))
    )
      throw new Error(`No call to a model went live through Reprise, and the command exited with ${code}`);
    // Only the last try of each request counts. A 404 or the like fails the trial only if it was the command's last POST.
    const posts = live.filter(({ request }) => request.method === 'POST');
    for (const exchange of new Map(posts.map((each) => [JSON.stringify(each.request), each])).values()) {
      const trouble = troubleOf(exchange);
      if (!trouble || !(trouble.mayPass || trouble.isFatal || exchange === posts.at(-1))) continue;
      this.pace.heed(trouble);
      throw new Error(trouble.message);
    }
    return { ...attempt, exitCode: code, miss };
  }

  #count(exchange: Exchange): void {
    this.tokens += tokensOf(exchange);
    if (this.tokens >= this.maxTokens)
      this.pace.stopped ??= `the budget of ${plural(this.maxTokens, 'token')} is spent`;
  }

  #stopAtLimit(): void {
    this.pace.stopped ??= `--max-live allows ${plural(this.#config.maxLive ?? 0, 'call')}`;
  }

  #checkLimit(): void {
    if (this.calls < (this.#config.maxLive ?? Number.POSITIVE_INFINITY)) return;
    this.#stopAtLimit();
    throw new Error(this.pace.stopped);
  }

  async #call<T>(use: (base: string) => Promise<T>, isResult?: IsResult): Promise<TrialRun & { value?: T }> {
    this.#proxy ??= startOwnProxy(this.#config, { liveCount: this.#liveCount });
    const { run, url } = await this.#proxy;
    return this.pace.retry<TrialRun & { value?: T }>(async () => {
      this.#checkLimit();
      const take = run.open({ cassette: 'eval', mode: 'passthrough' });
      const journal: WatchedExchange[] = [];
      const unwatch = run.watch({ exchanged: (own, exchange) => void (own === take && journal.push(exchange)) });
      const [result] = await Promise.allSettled([use(`${url}/t/${take.id}`)]);
      await run.close(take, 1000);
      unwatch();
      const attempt = attemptOf(journal, take, run);
      for (const exchange of attempt.exchanges) this.#count(exchange);
      if (attempt.exchanges[0]?.code === 'max_live') this.#checkLimit();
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
