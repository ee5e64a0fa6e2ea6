import { cassetteFolder } from '../cassette/name.js';
import { readDotenvs, withDotenvs } from '../config/dotenv.js';
import { type Config, mayGoLive } from '../config/resolve.js';
import { baseUrlOf, replacedBaseUrls, sdkVariables, upstreamsOf } from '../config/sdk-variables.js';
import { messageOf, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { Pipeline } from '../pipeline/pipeline.js';
import type { Address } from '../server/address.js';
import type { Controls, TakeRequest } from '../server/control.js';
import { Guard } from '../server/guard.js';
import { HttpServer } from '../server/http-server.js';
import type { Studio } from '../take/studio.js';
import type { Take } from '../take/take.js';
import type { Cause, Report } from '../take/tally.js';
import { Addresses } from '../upstream/addresses.js';
import { UpstreamClient } from '../upstream/client.js';
import { writeLastMisses } from './last-misses.js';
import { createLog } from './log.js';
import { openStudio } from './open-studio.js';

export interface Behaviour {
  /** True for `serve`: nothing says when a test ends, and SDK variables are not ours to read. */
  isEndless: boolean;
  defaultPort: number;
  onCause?(cause: Cause, log?: Log): void;
}

/** How long stopping waits for generations that are still being recorded. */
const GRACE_MS = 15_000;

/** A running proxy. */
export class RepriseProxy {
  /** Where it listens, as in `http://127.0.0.1:4747`. */
  url = '';
  readonly log?: Log;
  readonly #studio: Studio;
  readonly #pipeline: Pipeline;
  readonly #server: HttpServer;
  readonly #upstream?: UpstreamClient;
  /** Takes that were opened by a URL and not through the control API, by cassette. */
  readonly #implicit = new Map<string, Take>();
  readonly #variables: Environment;
  readonly #start = Date.now();
  #stopped?: Promise<Report>;
  #missTimer?: NodeJS.Timeout;

  static async start(config: Config, behaviour: Behaviour): Promise<RepriseProxy> {
    const dotenvs = readDotenvs(config.cwd);
    const variables = withDotenvs(config.env, dotenvs);
    const addresses = mayGoLive(config)
      ? new Addresses(await upstreamsOf(config, variables, !behaviour.isEndless), variables)
      : undefined;
    const proxy = new RepriseProxy(config, behaviour, dotenvs, addresses);
    if (addresses) await proxy.#studio.store.flush();
    proxy.url = await proxy.#server.listen(config.host, config.port ?? behaviour.defaultPort);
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
    for (const notice of config.notices) proxy.log?.warn({}, notice);
    return proxy;
  }

  private constructor(
    private readonly config: Config,
    private readonly behaviour: Behaviour,
    dotenvs: Environment[],
    addresses?: Addresses,
  ) {
    const log = createLog(config);
    const maxBodyBytes = config.maxBodyMb * 2 ** 20;
    this.log = log;
    this.#variables = withDotenvs(config.env, dotenvs);
    this.#studio = openStudio(config, dotenvs, !!addresses, log);
    this.#studio.onMiss = () => {
      this.#missTimer ??= setTimeout(() => this.#keepMisses(), 200).unref();
    };
    const live = addresses && { addresses, upstream: new UpstreamClient(addresses, this.#variables) };
    this.#upstream = live?.upstream;
    this.#pipeline = new Pipeline({
      ...config,
      live,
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
      takeAt: (address) => this.#takeAt(address),
      control: async () => (await import('../server/control.js')).controlApi(this.#controls()),
      hasOwnCredentials: (route) => credentialed.has(route),
      onBadRequest: (message) => this.#studio.noteError(message),
      maxBodyBytes,
      log,
    });
  }

  /** The base URL for a route's SDK, as in `new OpenAI({ baseURL: proxy.baseUrl('openai') })`. */
  baseUrl(route: string, cassette?: string): string {
    return baseUrlOf(cassette ? `${this.url}/c/${encodeURIComponent(cassette)}` : this.url, route);
  }

  /** The variables that send SDKs here, with dummy keys where real ones are missing. */
  get env(): Record<string, string> {
    const variables = sdkVariables(this.url, this.config, this.#variables);
    return { REPRISE_URL: this.url, ...variables, ...replacedBaseUrls(variables, this.#variables) };
  }

  /** The text with each secret that this proxy knows replaced, for showing it. */
  redact(text: string): string {
    const redactors = [this.#studio.redactor, ...[...this.#implicit.values()].map((take) => take.redactor)];
    return redactors.reduce((rest, redactor) => redactor.text(rest), text);
  }

  /** What has happened so far. */
  report(): Report {
    return this.#studio.report();
  }

  /** Finishes what is being recorded, writes the cassettes and closes the port. */
  stop(graceMs = GRACE_MS): Promise<Report> {
    this.#stopped ??= this.#stop(graceMs);
    return this.#stopped;
  }

  /** Makes a `stop` that is under way give up on unfinished calls. */
  hurry(): void {
    this.#pipeline.windDown(true);
  }

  async #stop(graceMs: number): Promise<Report> {
    const studio = this.#studio;
    this.#server.stopListening();
    this.#pipeline.windDown(false);
    const timer = setTimeout(() => this.hurry(), graceMs);
    const notice = setTimeout(() => this.log?.info({}, 'waiting for live calls to end; Ctrl-C gives them up'), 2000);
    await Promise.all([...studio.takes.values()].flatMap((take) => [...take.inFlight]));
    clearTimeout(notice);
    // Requests that came in on open connections since then.
    this.hurry();
    await Promise.all([...studio.takes.values()].map((take) => studio.close(take)));
    clearTimeout(timer);
    await studio.store.flush().catch((error) => studio.noteError(messageOf(error)));
    this.#server.closeConnections();
    await this.#upstream?.close();
    const report = studio.report();
    if (Object.values(report.counts).some(Boolean)) this.#keepMisses();
    return report;
  }

  #keepMisses(): void {
    clearTimeout(this.#missTimer);
    this.#missTimer = undefined;
    try {
      writeLastMisses(this.config.cwd, {
        dir: this.config.dir,
        causes: this.report().causes,
        replayed: this.#studio.replayed(),
      });
    } catch (error) {
      this.log?.warn({}, `The misses cannot be kept for reprise accept: ${messageOf(error)}`);
    }
  }

  #takeAt({ take: id, cassette = this.config.cassette }: Address): Take {
    if (id) return this.#find(id);
    let take = this.#implicit.get(cassette);
    if (!take) {
      const { mode, routeMode } = this.config;
      const folder = cassetteFolder(cassette);
      take =
        this.#implicit.get(folder) ??
        this.#studio.open({ cassette, mode, routeMode, isEndless: this.behaviour.isEndless, start: this.#start });
      this.#implicit.set(cassette, take).set(folder, take);
    }
    return take;
  }

  #find(id: string): Take {
    const take = this.#studio.takes.get(id);
    if (take) return take;
    throw new RepriseError(
      'not_found',
      'This take is closed, or was never opened. A client that outlives its test must get the new base URL.',
    );
  }

  #open({ cassette, mode }: TakeRequest): Take {
    if (mode && mode !== 'replay' && !this.#upstream) {
      throw new RepriseError('forbidden', `This proxy was started in replay mode, so a take cannot be in ${mode}.`);
    }
    return this.#studio.open({
      cassette,
      mode: mode ?? this.config.mode,
      routeMode: mode ? {} : this.config.routeMode,
    });
  }

  #controls(): Controls {
    return {
      open: (request) => this.#open(request),
      find: (id) => this.#find(id),
      close: (take) => this.#studio.close(take),
      variables: (base, { options }) =>
        sdkVariables(base, { routeMode: {}, ...options, routes: this.config.routes }, this.#variables),
      report: () => this.report(),
    };
  }
}
