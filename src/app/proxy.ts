import { messageOf, RepriseError } from '../core/error.js';
import { type Environment, hasTraffic } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { takeMarker } from '../core/take-marker.js';
import type { Shadow } from '../kit/evals/shadow/shadow.js';
import type { Cluster } from '../kit/redis/cluster.js';
import { Meter } from '../kit/telemetry/meter.js';
import { traceSettings } from '../kit/telemetry/trace-settings.js';
import type { Tracing } from '../kit/telemetry/tracing.js';
import type { HttpServer } from '../server/http-server.js';
import type { Interceptor } from '../server/intercept/interceptor.js';
import type { Store } from '../store/store.js';
import type { Studio } from '../take/studio.js';
import type { Cause, Report } from '../take/tally.js';
import { Pipeline } from '../transports/http/pipeline.js';
import { checkServerName, type Peer } from '../transports/mcp/stdio/protocol.js';
import { Addresses } from '../upstream/addresses.js';
import { UpstreamClient } from '../upstream/client.js';
import { ROUTES } from '../upstream/routes.js';
import { type Dotenvs, dotenvsOf } from './config/dotenv.js';
import { gatewayKeys } from './config/gateway-keys.js';
import { type Config, mayGoLive } from './config/resolve.js';
import { baseUrlOf, replacedBaseUrls, sdkVariables, upstreamsOf } from './config/sdk-variables.js';
import { createLog } from './log.js';
import { MemoryTransport } from './memory-transport.js';
import { MissKeeper } from './miss-keeper.js';
import { openServer } from './open-server.js';
import { openRedis } from './open-store.js';
import { openStudio } from './open-studio.js';
import { RECORD_AGAIN, RunnerSummary } from './summary.js';
import { Takes } from './takes.js';
import { tuneForShortRun } from './tuning.js';
import type { Viewer } from './viewer.js';

export interface Behaviour {
  /** True for `serve`: nothing says when a test ends, and SDK variables are not ours to read. */
  isEndless?: boolean;
  /** Without one, the proxy does not listen. */
  defaultPort?: number;
  /** False leaves the last run's misses for `reprise accept`. */
  keepsMisses?: boolean;
  /** True if `--shadow` applies: only `run` and `serve` report on it. */
  mayShadow?: boolean;
  /** True if no application shares the process, so that it may be tuned and warmed up. */
  ownsProcess?: boolean;
  /** True for the background proxy of a test runner. */
  servesRunner?: boolean;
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
  shadow?: Shadow;
  readonly #studio: Studio;
  readonly #pipeline: Pipeline;
  readonly #server: HttpServer;
  readonly #upstream?: UpstreamClient;
  readonly #takes: Takes;
  readonly #variables: Environment;
  readonly #misses?: MissKeeper;
  #cluster?: Cluster;
  #interceptor?: Interceptor;
  #tracing?: Tracing;
  #viewer?: Promise<Viewer>;
  #stopped?: Promise<Report>;

  static async start(config: Config, behaviour: Behaviour = {}): Promise<RepriseProxy> {
    const dotenvs = dotenvsOf(config);
    const { variables } = dotenvs;
    const addresses = mayGoLive(config)
      ? new Addresses(await upstreamsOf(config, variables, !behaviour.isEndless), variables, gatewayKeys(dotenvs))
      : undefined;
    const store = config.store ? await openRedis(config.store, createLog(config)) : undefined;
    let proxy: RepriseProxy | undefined;
    try {
      proxy = new RepriseProxy(config, behaviour, dotenvs, addresses, store);
      if (store) proxy.#cluster = await proxy.#takes.join(store);
      await proxy.#open(addresses);
      return proxy;
    } catch (error) {
      if (proxy) await proxy.#cluster?.stop();
      store?.redis.close();
      throw error;
    }
  }

  private constructor(
    private readonly config: Config,
    private readonly behaviour: Behaviour,
    dotenvs: Dotenvs,
    addresses?: Addresses,
    store?: Store,
  ) {
    const log = createLog(config);

    this.log = log;
    this.#variables = dotenvs.variables;
    this.#studio = openStudio(config, { mayWrite: !!addresses, log, store, dotenvs });
    this.#takes = new Takes(this.#studio, config, this.#variables, !!behaviour.isEndless);
    if (behaviour.servesRunner) this.#takes.runnerSummary = new RunnerSummary();
    if (behaviour.keepsMisses !== false)
      this.#misses = new MissKeeper(config.cwd, this.#studio, () => this.recordAgain(), log);
    this.#upstream = addresses && new UpstreamClient(addresses, this.#variables);
    const meter = new Meter([...ROUTES.keys(), ...Object.keys(config.upstream)]);
    this.#pipeline = new Pipeline({
      ...config,
      meter,
      live: this.#upstream,
      checkStore: () => this.#cluster?.check(),
      log,

      onCause: (cause) => behaviour.onCause?.(cause, log),
    });
    this.#server = openServer(config, {
      pipeline: this.#pipeline,
      studio: this.#studio,
      takes: this.#takes,
      meter,
      variables: this.#variables,
      addresses,
      log,
      viewer: () => {
        this.#viewer ??= import('./viewer.js').then(({ Viewer }) => new Viewer(config, this));
        return this.#viewer;
      },
    });
  }

  /** @internal */
  get studio(): Studio {
    return this.#studio;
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

  /** The text with each secret that this proxy knows replaced, for showing it. */
  redact(text: string): string {
    const redactors = [
      this.#studio.redactor,
      ...[...this.#studio.takes.values(), ...this.#takes.implicit.values()].map((take) => take.redactor),
    ];
    // A password may be too short to count as a secret.
    const { store } = this.config;
    const safe = store ? text.replaceAll(store, store.replace(/\/\/.*@/, '//REDACTED__REPRISE_STORE__@')) : text;
    return redactors.reduce((rest, redactor) => redactor.text(rest), safe);
  }

  /** What has happened so far. */
  report(): Report {
    return this.#studio.report();
  }

  /** Finishes what is being recorded, writes the cassettes and closes the port. */
  stop(graceMs?: number): Promise<Report> {
    this.#stopped ??= this.#stop(graceMs);
    return this.#stopped;
  }

  /** Makes a `stop` that is under way give up on unfinished calls. */
  hurry(): void {
    for (const take of this.#studio.takes.values()) take.abort();
    this.shadow?.abort();
  }

  async #open(addresses?: Addresses): Promise<void> {
    const { config, behaviour } = this;
    if (!this.#takes.isReady) this.log?.warn({}, `not ready until the store ${this.#studio.store.dir} can be used`);
    if (addresses) await this.#studio.store.flush();
    if (config.shadow && behaviour.mayShadow) {
      const { Shadow } = await import('../kit/evals/shadow/shadow.js');
      this.shadow = new Shadow(config.shadow, config, this.#pipeline, this.#variables);
    }
    await this.#trace();
    if (behaviour.defaultPort !== undefined)
      this.url = await this.#server.listen(config.host, config.port ?? behaviour.defaultPort);
    this.#takes.url = this.url;
    await this.#refuseLoop(addresses);
    if (behaviour.ownsProcess) {
      this.#upstream?.pools.warmUp(`${this.url}/livez`);
      if (!behaviour.isEndless) tuneForShortRun();
    }
    if (config.intercept && this.url && !behaviour.isEndless) await this.#intercept();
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
    const studio = this.#studio;
    this.#server.stopListening();
    const notice = setTimeout(() => this.log?.info({}, 'waiting for live calls to end; Ctrl-C gives them up'), 2000);
    await this.#cluster?.leave(graceMs);
    while (studio.takes.size) await Promise.all([...studio.takes.values()].map((take) => studio.close(take, graceMs)));
    clearTimeout(notice);
    await studio.store.flush().catch((error) => studio.noteError(messageOf(error)));
    await this.shadow?.finish(graceMs);
    await this.#cluster?.stop();
    this.#server.closeConnections();
    (await this.#viewer?.catch(() => undefined))?.close();
    await this.#interceptor?.close();
    await this.#upstream?.close();
    await this.#tracing?.stop();
    const report = studio.report();
    if (hasTraffic(report)) this.#misses?.write();
    return report;
  }

  async #trace(): Promise<void> {
    const settings = traceSettings(this.config.env, this.log);
    if (!settings) return;
    const { Tracing } = await import('../kit/telemetry/tracing.js');
    this.#tracing = new Tracing(this.#studio, settings, this.config.env, this.log);
  }

  async #intercept(): Promise<void> {
    const { config } = this;
    const studio = this.#studio;
    const { Interceptor } = await import('../server/intercept/interceptor.js');
    const host = new URL(this.url).host;
    const interceptor = await Interceptor.start({
      capture: await this.#takes.capture(),
      env: this.#variables,
      allowHost: [...(config.allowHost ?? []), host],
      run: {
        options: config,
        tally: { error: studio.noteError.bind(studio), leftOut: studio.noteLeftOut.bind(studio) },
      },
      serve: (...args) => this.#server.serve(...args),
      findTake: (id) => this.#takes.find(id),
    }).catch(async (error) => {
      await this.stop();
      throw error;
    });
    this.#interceptor = interceptor;
    this.#takes.moreVariables = (take) => ({
      // A runner was not started with the variables, so its tests get all of them.
      ...(this.behaviour.servesRunner && interceptor.variables),
      ...interceptor.variablesOf(take),
    });
  }
}
