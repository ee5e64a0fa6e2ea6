import { messageOf, RepriseError } from '../core/error.js';
import { type Environment, hasTraffic } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { takeMarker } from '../core/take-marker.js';
import type { CaptureSettings } from '../server/capture.js';
import type { HttpServer } from '../server/http-server.js';
import type { Interceptor } from '../server/intercept/interceptor.js';
import type { Store } from '../store/store.js';
import type { LiveCount } from '../take/live-policy.js';
import type { Run } from '../take/run.js';
import type { Cause, Report } from '../take/tally.js';
import { Pipeline } from '../transports/http/pipeline.js';
import { checkServerName, type Peer } from '../transports/mcp/stdio/protocol.js';
import { Addresses } from '../upstream/addresses.js';
import { UpstreamClient } from '../upstream/client.js';
import { type Dotenvs, dotenvsOf } from './config/dotenv.js';
import { gatewayKeys } from './config/gateway-keys.js';
import { type Config, mayGoLive } from './config/resolve.js';
import { baseUrlOf, replacedBaseUrls, sdkVariables, upstreamsOf } from './config/sdk-variables.js';
import { ProxyKit } from './kit.js';
import { type Lifetime, ONE_RUN } from './lifetime.js';
import { createLog } from './log.js';
import { MemoryTransport } from './memory-transport.js';
import { MissWriter } from './miss-writer.js';
import { openRun } from './open-run.js';
import { openServer } from './open-server.js';
import { openSharedStore } from './redis.js';
import type { Cluster } from './shared-store.js';
import { RECORD_AGAIN, RunnerSummary } from './summary.js';
import { Takes } from './takes.js';
import { tuneForShortRun } from './tuning.js';

export interface Behaviour {
  /** Default: `ONE_RUN`. */
  lifetime?: Lifetime;
  /** Without one, the proxy does not listen. */
  defaultPort?: number;
  /** If false, this proxy does not overwrite the misses that the last run left for `reprise accept`. */
  keepsMisses?: boolean;
  /** True if `--shadow` and `--canary` apply: only `run` and `serve` report on them. */
  triesCandidate?: boolean;
  /** True if no application shares the process, so that it may be tuned and warmed up. */
  ownsProcess?: boolean;
  /** True for the background proxy of a test runner. */
  servesRunner?: boolean;
  /** In place of the cassette folder. */
  store?: Store;
  liveCount?: LiveCount;
  onCause?(cause: Cause, log?: Log): void;
}

/** A running proxy. */
export class RepriseProxy {
  /** Where it listens, as in `http://127.0.0.1:4747`. */
  url = '';
  readonly log?: Log;
  /** @internal The command to advise for recording what missed. */
  recordAgain = (): string => RECORD_AGAIN;
  /** @internal */
  readonly kit: ProxyKit;
  readonly #run: Run;
  readonly #pipeline: Pipeline;
  readonly #server: HttpServer;
  readonly #upstream?: UpstreamClient;
  readonly #takes: Takes;
  readonly #variables: Environment;
  readonly #misses?: MissWriter;
  #cluster?: Cluster;
  #interceptor?: Interceptor;
  #stopped?: Promise<Report>;

  static async start(config: Config, { lifetime = ONE_RUN, ...behaviour }: Behaviour = {}): Promise<RepriseProxy> {
    const dotenvs = dotenvsOf(config);
    const { variables } = dotenvs;
    const addresses = mayGoLive(config)
      ? new Addresses(await upstreamsOf(config, variables, lifetime.setsUpClients), variables, gatewayKeys(dotenvs))
      : undefined;
    const store = config.store ? await openSharedStore(config.store, createLog(config)) : undefined;
    let proxy: RepriseProxy | undefined;
    try {
      proxy = new RepriseProxy(config, behaviour, lifetime, dotenvs, addresses, store);
      if (store) proxy.#cluster = await proxy.#takes.join(store);
      await proxy.#open(addresses);
      return proxy;
    } catch (error) {
      if (proxy) await proxy.#cluster?.stop();
      store?.close();
      throw error;
    }
  }

  private constructor(
    private readonly config: Config,
    private readonly behaviour: Behaviour,
    private readonly lifetime: Lifetime,
    dotenvs: Dotenvs,
    addresses?: Addresses,
    store?: Store,
  ) {
    const log = createLog(config);

    this.log = log;
    this.#variables = dotenvs.variables;
    this.#run = openRun(config, { mayWrite: !!addresses, log, store: store ?? behaviour.store, dotenvs });
    this.#takes = new Takes(this.#run, config, this.#variables, lifetime);
    if (behaviour.servesRunner) this.#takes.runnerSummary = new RunnerSummary();
    if (behaviour.keepsMisses !== false)
      this.#misses = new MissWriter(config.cwd, this.#run, () => this.recordAgain(), log);
    this.kit = new ProxyKit(config, this.#variables, this, log);
    this.#upstream = addresses && new UpstreamClient(addresses, this.#variables, this.kit.signer);
    this.#pipeline = new Pipeline({
      ...config,
      meter: this.kit.meter,
      live: this.#upstream,
      liveCount: behaviour.liveCount,
      checkStore: () => this.#cluster?.check(),
      log,

      onCause: (cause) => behaviour.onCause?.(cause, log),
    });
    this.#server = openServer(config, {
      pipeline: this.#pipeline,
      run: this.#run,
      takes: this.#takes,
      kit: this.kit,
      variables: this.#variables,
      addresses,
      log,
      setsUpClients: lifetime.setsUpClients,
    });
  }

  /** @internal */
  get run(): Run {
    return this.#run;
  }

  /** The base URL for a route's SDK, as in `new OpenAI({ baseURL: proxy.baseUrl('openai') })`. */
  baseUrl(route: string, cassette?: string): string {
    return baseUrlOf(cassette ? `${this.url}/c/${encodeURIComponent(cassette)}` : this.url, route);
  }

  /** The URL for an MCP client of the HTTP server `name`. */
  mcpUrl(name: string, cassette?: string): string {
    return this.baseUrl(`mcp/${name}`, cassette);
  }

  /** A scripted or replayed MCP server in this process, as in `client.connect(proxy.mcpTransport('files'))`. */
  mcpTransport(name: string, cassette?: string): MemoryTransport {
    checkServerName(name);
    return new MemoryTransport((own) => this.standIn(name, own, cassette));
  }

  /** @internal Joins a `reprise mcp` or a transport in this process to a take. */
  async standIn(name: string, own: Peer, cassette?: string): Promise<Peer> {
    const { openStandIn } = await import('../transports/mcp/stdio/stand-in.js');
    const { scripting } = await import('../kit/mock-mcp/scripting.js');
    return openStandIn(
      this.#pipeline,
      scripting,
      await this.#takes.admit({ cassette, route: name, rest: '', isMcp: true }),
      name,
      own.hear,
    );
  }

  /** The variables that send SDKs here, with dummy keys where real ones are missing. */
  get env(): Record<string, string> {
    const variables = sdkVariables(this.url, this.config, this.#variables);
    return {
      ...takeMarker(this.url, this.config.env),
      ...variables,
      ...replacedBaseUrls(variables, this.#variables),
      ...this.#interceptor?.variables,
    };
  }

  /** @internal What the hook in a command's processes needs. Undefined if they are not to be hooked. */
  async hookSettings(): Promise<CaptureSettings | undefined> {
    return this.config.skipHook ? undefined : (await this.#takes.capture()).settingsOf(this.url);
  }

  /** The text with each secret that this proxy knows replaced, for showing it. */
  redact(text: string): string {
    const redactors = [
      this.#run.redactor,
      ...[...this.#run.takes.values(), ...this.#takes.implicit.values()].map((take) => take.redactor),
    ];
    // The store's password may be too short for the redactor to count it as a secret.
    const { store } = this.config;
    const safe = store ? text.replaceAll(store, store.replace(/\/\/.*@/, '//REDACTED__REPRISE_STORE__@')) : text;
    return redactors.reduce((rest, redactor) => redactor.text(rest), safe);
  }

  /** What has happened so far. */
  report(): Report {
    return this.#run.report();
  }

  /** Finishes what is being recorded, writes the cassettes and closes the port. */
  stop(graceMs?: number): Promise<Report> {
    this.#stopped ??= this.#stop(graceMs);
    return this.#stopped;
  }

  /** Makes a `stop` that is under way give up on unfinished calls. */
  hurry(): void {
    for (const take of this.#run.takes.values()) take.abort();
    this.kit.shadow?.abort();
  }

  async #open(addresses?: Addresses): Promise<void> {
    const { config, behaviour, lifetime } = this;
    if (!this.#takes.isReady) this.log?.warn({}, `not ready until the store ${this.#run.store.dir} can be used`);
    if (addresses) await this.#run.store.flush();
    await this.kit.start(this.#pipeline, !!behaviour.triesCandidate);
    if (behaviour.defaultPort !== undefined)
      this.url = await this.#server.listen(config.host, config.port ?? behaviour.defaultPort);
    this.#takes.url = this.url;
    await this.#refuseLoop(addresses);
    if (behaviour.ownsProcess) {
      this.#upstream?.warmUp(`${this.url}/livez`);
      if (lifetime.isShort) tuneForShortRun();
    }
    if (config.intercept && this.url && lifetime.setsUpClients) await this.#intercept();
    for (const notice of config.notices) this.log?.warn({}, notice);
  }

  async #refuseLoop(addresses?: Addresses): Promise<void> {
    const loop = addresses?.routes.find(
      (route) => addresses.url(route)?.origin.replace('//localhost', '//127.0.0.1') === this.url,
    );
    if (!loop) return;
    await this.stop();
    throw new RepriseError(
      'bad_config',
      `The upstream of "${loop}" is this proxy itself. Give the provider's address instead.`,
    );
  }

  async #stop(graceMs?: number): Promise<Report> {
    const run = this.#run;
    this.#server.stopListening();
    const notice = setTimeout(() => this.log?.info({}, 'waiting for live calls to end; Ctrl-C gives them up'), 2000);
    await this.#cluster?.leave(graceMs);
    while (run.takes.size) await Promise.all([...run.takes.values()].map((take) => run.close(take, graceMs)));
    clearTimeout(notice);
    await run.store.flush().catch((error) => run.noteError(messageOf(error)));
    await this.kit.shadow?.finish(graceMs);
    await this.#cluster?.stop();
    this.#server.closeConnections();
    await this.#interceptor?.close();
    await this.#upstream?.close();
    await this.kit.stop();
    const report = run.report();
    if (hasTraffic(report)) this.#misses?.write();
    return report;
  }

  async #intercept(): Promise<void> {
    const { config } = this;
    const run = this.#run;
    const { Interceptor } = await import('../server/intercept/interceptor.js');
    const host = new URL(this.url).host;
    const interceptor = await Interceptor.start({
      capture: await this.#takes.capture(),
      env: this.#variables,
      signer: this.kit.signer,
      allowHost: [...(config.allowHost ?? []), host],
      run: {
        options: config,
        tally: { error: run.noteError.bind(run), leftOut: run.noteLeftOut.bind(run) },
      },
      serve: (...args) => this.#server.serve(...args),
      findTake: (id) => this.#takes.find(id),
    }).catch(async (error) => {
      await this.stop();
      throw error;
    });
    this.#interceptor = interceptor;
    this.#takes.moreVariables = (take) => ({
      // A bare test runner was not started with the interceptor's variables, so each test gets all of them.
      ...(this.behaviour.servesRunner && interceptor.variables),
      ...interceptor.variablesOf(take),
    });
  }
}
