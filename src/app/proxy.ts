import type { Cluster } from '../cluster/cluster.js';
import { readDotenvs, withDotenvs } from '../config/dotenv.js';
import { type Config, mayGoLive } from '../config/resolve.js';
import { baseUrlOf, replacedBaseUrls, sdkVariables, upstreamsOf } from '../config/sdk-variables.js';
import { takeMarker } from '../config/take-marker.js';
import { messageOf, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import type { Interceptor } from '../intercept/interceptor.js';
import { checkServerName, type Peer } from '../pipeline/mcp/said.js';
import { Pipeline } from '../pipeline/pipeline.js';
import { Guard } from '../server/guard.js';
import { HttpServer } from '../server/http-server.js';
import type { Shadow } from '../shadow/shadow.js';
import type { Store } from '../store/store.js';
import type { Studio } from '../take/studio.js';
import type { Cause, Report } from '../take/tally.js';
import { Meter } from '../telemetry/meter.js';
import { traceSettings } from '../telemetry/trace-settings.js';
import type { Tracing } from '../telemetry/tracing.js';
import { Addresses } from '../upstream/addresses.js';
import { UpstreamClient } from '../upstream/client.js';
import { ROUTES } from '../upstream/routes.js';
import { writeLastMisses } from './last-misses.js';
import { createLog } from './log.js';
import { MemoryTransport } from './memory-transport.js';
import { openRedis } from './open-store.js';
import { openStudio } from './open-studio.js';
import { RECORD_AGAIN } from './summary.js';
import { Takes } from './takes.js';
import type { Viewer } from './viewer.js';

export interface Behaviour {
  /** True for `serve`: nothing says when a test ends, and SDK variables are not ours to read. */
  isEndless: boolean;
  /** Without one, the proxy does not listen. */
  defaultPort?: number;
  /** False leaves the last run's misses for `reprise accept`. */
  keepsMisses?: boolean;
  /** True if `--shadow` applies: only `run` and `serve` report on it. */
  mayShadow?: boolean;
  /** True if no application shares the process, so that what a live call needs may be loaded ahead of it. */
  ownsProcess?: boolean;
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
  #cluster?: Cluster;
  #interceptor?: Interceptor;
  #tracing?: Tracing;
  #viewer?: Promise<Viewer>;
  #stopped?: Promise<Report>;
  #missTimer?: NodeJS.Timeout;

  static async start(config: Config, behaviour: Behaviour): Promise<RepriseProxy> {
    const dotenvs = readDotenvs(config.cwd);
    const variables = withDotenvs(config.env, dotenvs);
    const addresses = mayGoLive(config)
      ? new Addresses(await upstreamsOf(config, variables, !behaviour.isEndless), variables)
      : undefined;
    const store = config.store ? await openRedis(config.store, createLog(config)) : undefined;
    let proxy: RepriseProxy | undefined;
    try {
      proxy = new RepriseProxy(config, behaviour, dotenvs, addresses, store);
      if (store) proxy.#cluster = await proxy.#takes.join(store);
      return await RepriseProxy.#open(proxy, behaviour, addresses);
    } catch (error) {
      if (proxy) await proxy.#cluster?.stop();
      store?.redis.close();
      throw error;
    }
  }

  static async #open(proxy: RepriseProxy, behaviour: Behaviour, addresses?: Addresses): Promise<RepriseProxy> {
    const { config } = proxy;
    if (proxy.#cluster?.isReady === false)
      proxy.log?.warn({}, `not ready until the store ${proxy.#studio.store.dir} can be used`);
    if (addresses) await proxy.#studio.store.flush();
    if (config.shadow && behaviour.mayShadow) {
      const { Shadow } = await import('../shadow/shadow.js');
      proxy.shadow = new Shadow(config.shadow, config, proxy.#pipeline, proxy.#variables);
    }
    await proxy.#trace();
    if (behaviour.defaultPort !== undefined)
      proxy.url = await proxy.#server.listen(config.host, config.port ?? behaviour.defaultPort);
    proxy.#takes.url = proxy.url;
    const loop = addresses?.routes.find(
      (route) => addresses.url(route)?.origin.replace('//localhost', '//127.0.0.1') === proxy.url,
    );
    if (loop) {
      await proxy.stop();
      throw new RepriseError(
        'bad_config',
        `The upstream of "${loop}" is this proxy itself. Give the provider's address instead.`,
      );
    }
    if (behaviour.ownsProcess) proxy.#upstream?.pools.warmUp(`${proxy.url}/livez`);
    if (config.intercept && proxy.url && !behaviour.isEndless) await proxy.#intercept();
    for (const notice of config.notices) proxy.log?.warn({}, notice);
    return proxy;
  }

  private constructor(
    private readonly config: Config,
    private readonly behaviour: Behaviour,
    dotenvs: Environment[],
    addresses?: Addresses,
    store?: Store,
  ) {
    const log = createLog(config);
    const maxBodyBytes = config.maxBodyMb * 2 ** 20;
    this.log = log;
    this.#variables = withDotenvs(config.env, dotenvs);
    this.#studio = openStudio(config, dotenvs, !!addresses, log, store);
    this.#takes = new Takes(this.#studio, config, this.#variables, behaviour.isEndless);
    this.#studio.onMiss = () => {
      this.#missTimer ??= setTimeout(() => this.#keepMisses(), 200).unref();
    };
    const live = addresses && { addresses, upstream: new UpstreamClient(addresses, this.#variables) };
    this.#upstream = live?.upstream;
    const meter = new Meter([...ROUTES.keys(), ...Object.keys(config.upstream)]);
    this.#pipeline = new Pipeline({
      ...config,
      meter,
      live,
      checkStore: () => this.#cluster?.check(),
      log,
      maxBodyBytes,
      onCause: (cause) => behaviour.onCause?.(cause, log),
    });
    const credentialed = new Set(
      addresses?.routes.filter((route) => addresses.url(route)?.username || addresses.url(route)?.search),
    );
    this.#server = new HttpServer({
      pipeline: this.#pipeline,
      guard: new Guard(config.host, config.token),
      takeAt: (address, response) => (store ? this.#takes.admit(address, response) : this.#takes.at(address)),
      isReady: () => this.#cluster?.isReady ?? true,
      control: async () => (await import('../server/control.js')).controlApi(this.#takes),
      metrics: async (...args) =>
        (await import('../telemetry/prometheus.js')).sendMetrics(meter, this.#studio.takes.size, ...args),
      viewer: () => {
        this.#viewer ??= import('./viewer.js').then(({ Viewer }) => new Viewer(config, this));
        return this.#viewer;
      },
      mcp: async () =>
        new (await import('../server/mcp-gateway.js')).McpGateway(this.#pipeline, (route) => this.#tokenOf(route)),
      hasOwnCredentials: (route, headers) =>
        credentialed.has(route) ||
        !!addresses?.signs(route, headers) ||
        (!!live && Object.hasOwn(config.mcpToken, route)),
      onBadRequest: (message) => this.#studio.noteError(message),
      maxConcurrent: config.maxConcurrent,
      log,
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
    const { openStandIn } = await import('../pipeline/mcp/stand-in.js');
    return openStandIn(
      this.#pipeline,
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
    if (Object.values(report.counts).some(Boolean)) this.#keepMisses();
    return report;
  }

  async #trace(): Promise<void> {
    const settings = traceSettings(this.config.env, this.log);
    if (!settings) return;
    const { Tracing } = await import('../telemetry/tracing.js');
    this.#tracing = new Tracing(this.#studio, settings, this.config.env, this.log);
  }

  async #intercept(): Promise<void> {
    const { startInterceptor } = await import('./intercept.js');
    const interceptor = await startInterceptor(this.config, this.#variables, this.#studio, {
      server: { host: new URL(this.url).host, serve: (...args) => this.#server.serve(...args) },
      findTake: (id) => this.#takes.find(id),
    }).catch(async (error) => {
      await this.stop();
      throw error;
    });
    this.#interceptor = interceptor;
    this.#takes.moreVariables = (take) => interceptor.variablesOf(take);
  }

  #keepMisses(): void {
    clearTimeout(this.#missTimer);
    this.#missTimer = undefined;
    if (this.behaviour.keepsMisses === false) return;
    try {
      writeLastMisses(this.config.cwd, {
        dir: this.#studio.store.dir,
        causes: this.report().causes,
        replayed: this.#studio.replayed(),
        recordAgain: this.recordAgain(),
      });
    } catch (error) {
      this.log?.warn({}, `The misses cannot be kept for reprise accept: ${messageOf(error)}`);
    }
  }

  #tokenOf(route: string): string | undefined {
    const name = Object.hasOwn(this.config.mcpToken, route) ? this.config.mcpToken[route] : undefined;
    const token = name && this.#variables[name]?.trim();
    if (!name || token) return token;
    throw new RepriseError(
      'bad_config',
      `The MCP server "${route}" cannot go live without its token. Set ${name} in the environment or in .env.`,
    );
  }
}
