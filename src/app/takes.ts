import { messageOf, RepriseError } from '../core/error.js';
import type { Environment, Exchange } from '../core/exchange.js';
import { type Json, mapStrings } from '../core/json.js';
import { CheckedScript } from '../script/script.js';
import type { Capture } from '../server/capture.js';
import type { Controls, TakeRequest } from '../server/control.js';
import { cassetteFolder, possibleFolders } from '../store/cassette/name.js';
import type { TestFile } from '../take/renames/gone-tests.js';
import { Renames } from '../take/renames/renames.js';
import type { Run } from '../take/run.js';
import { closedTake, type Take } from '../take/take.js';
import type { Report, Tally } from '../take/tally.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import type { Address } from '../transports/address.js';
import { type Config, mayGoLive, sharedPatterns } from './config/resolve.js';
import { replacedBaseUrls, sdkVariables } from './config/sdk-variables.js';
import { type JudgeRequest, judgeTake, type Verdict } from './evals.js';
import type { Lifetime } from './lifetime.js';
import type { Cluster, SharedStore } from './shared-store.js';
import { type RunnerSummary, summaryText } from './summary.js';

/** Opens a proxy's takes as its config says: those that a URL implies, and those of the control API. */
export class Takes implements Controls {
  /** Takes that were opened by a URL, by cassette. */
  readonly implicit = new Map<string, Take>();
  /** Further variables for a take, by its id. */
  moreVariables?: (take: string) => Record<string, string>;
  /** Where the proxy listens, for calls of its own. */
  url = '';
  /** Present in a test runner's own proxy, which has no terminal and so hands its summary to the fixtures. */
  runnerSummary?: RunnerSummary;
  #cluster?: Cluster;
  #capture?: Promise<Capture>;
  readonly #start = Date.now();
  readonly #shared: RegExp[];
  readonly #renames: Renames;

  constructor(
    private readonly run: Run,
    private readonly config: Config,
    private readonly env: Environment,
    private readonly lifetime: Lifetime,
  ) {
    this.#renames = new Renames(run, config.cwd);
    this.#shared = sharedPatterns(config);
  }

  /** False while a shared store cannot be used. */
  get isReady(): boolean {
    return this.#cluster?.isReady ?? true;
  }

  /**
   * Connects the takes to a shared store. Only `serve` shares them with other replicas; any other proxy keeps its own.
   */
  async join(store: SharedStore): Promise<Cluster> {
    const { mode, routeMode, mcpMode } = this.config;
    const settings = JSON.stringify([mode, routeMode, mcpMode, this.run.script?.data]);
    this.#cluster = await store.cluster(this.run, this.lifetime.sharesTakes ? settings : undefined);
    this.#cluster.onReset = () => this.implicit.clear();
    await this.#cluster.start();
    return this.#cluster;
  }

  /** As `at`, but for a take that another replica may have opened. */
  async admit(address: Omit<Address, 'prefix' | 'isFixed'>, isSocket = false): Promise<Take> {
    await this.#cluster?.joined(!!address.isMcp);
    if (!address.take && !this.implicit.has(address.cassette ?? this.config.cassette))
      await this.#syncFolders(address.cassette);
    const take = address.take ? await this.fetch(address.take) : this.at(address);
    await this.#cluster?.admit(take, address, isSocket);
    return take;
  }

  async fetch(id: string): Promise<Take> {
    const reopen = async (_: string, options: string): Promise<Take> => {
      const { start, ...request } = JSON.parse(options);
      await this.#syncFolders(request.cassette);
      return this.run.takes.get(id) ?? this.#open(request, id, start);
    };
    return this.#cluster ? this.#cluster.find(id, reopen) : this.find(id);
  }

  async tally(take: Take): Promise<Tally> {
    return this.#cluster ? this.#cluster.tally(take) : take.tally;
  }

  async journal(take: Take): Promise<Exchange[] | undefined> {
    return this.#cluster ? this.#cluster.journal(take) : take.journal;
  }

  at({ take: id, cassette = this.config.cassette }: Pick<Address, 'take' | 'cassette'>): Take {
    if (id) return this.find(id);
    let take = this.implicit.get(cassette);
    if (!take) {
      const { mode, routeMode, mcpMode } = this.config;
      const folder = cassetteFolder(cassette);
      const options = {
        cassette,
        mode,
        routeMode,
        mcpMode,
        repeats: this.lifetime.repeats,
        start: this.#start,
        script: this.run.script,
      };
      take = this.implicit.get(folder) ?? this.run.open(options);
      this.implicit.set(cassette, take).set(folder, take);
    }
    return take;
  }

  find(id: string): Take {
    const take = this.run.takes.get(id);
    if (take) return take;
    throw closedTake();
  }

  async open({ fallback, ...given }: TakeRequest): Promise<Take> {
    const isRecorded = (cassette: string): boolean =>
      possibleFolders(cassette).some((folder) => this.run.store.files(folder).length > 0);
    const isFallback = fallback !== undefined && !isRecorded(given.cassette) && isRecorded(fallback);
    const request = isFallback ? { ...given, cassette: fallback } : given;
    await this.#syncFolders(request.cassette);
    const take = this.#open(request);
    this.#renames.offer(take);
    await this.#cluster?.share(take, JSON.stringify({ ...request, start: take.start }));
    return take;
  }

  noteTestFile(file: TestFile): void {
    this.#renames.noteFile(file);
  }

  /** A take picks its folder as it opens, so a shared store must know by then which of them holds the cassette. */
  async #syncFolders(cassette = this.config.cassette): Promise<void> {
    const folders = this.#cluster ? possibleFolders(cassette) : [];
    if (folders.length > 1) await Promise.all(folders.map((folder) => this.run.store.sync(folder)));
  }

  #open(
    { cassette, mode: given, test, script: data, rules, shared: isShared }: TakeRequest,
    id?: string,
    start?: number,
  ): Take {
    const { config } = this;
    const script = data ? new CheckedScript(data, `the script of "${cassette}"`, 'bad_request') : this.run.script;
    const mode = given ?? (data && !config.isModeChosen ? 'replay' : undefined);
    if (mode && mode !== 'replay' && !mayGoLive(config))
      throw new RepriseError('forbidden', `This proxy was started in replay mode, so a take cannot be in ${mode}.`);
    const modes = mode ? { mode } : { mode: config.mode, routeMode: config.routeMode, mcpMode: config.mcpMode };
    const shared = isShared ? [/^/] : this.#shared;
    return this.run.open({ cassette, test, script, rules, ...modes, start, hasJournal: true, shared }, id);
  }

  /** When it settles, the take's recordings are in their files. */
  async close(take: Take): Promise<Report> {
    const report = (await this.#cluster?.close(take)) ?? (await this.run.close(take));
    if (!report.counts.recorded && !take.former?.hasCopied) return report;
    this.#renames.noteWritten(take);
    return this.run.store.flush().then(
      () => report,
      (error) => ({ ...report, ok: false, errors: [...report.errors, messageOf(error)] }),
    );
  }

  variables(base: string, { id, options }: Take): Record<string, string> {
    const { routes, keyless } = this.config;
    const variables = sdkVariables(base, { routeMode: {}, ...options, routes, keyless }, this.env);
    const replaced = this.lifetime.setsUpClients && replacedBaseUrls(variables, this.env);
    return { ...variables, ...replaced, ...this.moreVariables?.(id) };
  }

  async judge({ id, redactor }: Take, body: unknown, trajectory: Trajectory): Promise<Verdict> {
    const { postThrough } = await import('./post-through.js');
    // The proxy redacts what it stores, but sends a live request on as it is.
    const redacted: unknown = mapStrings(body as Json, (text) => redactor.text(text));
    const request = { model: this.config.judge, ...(redacted as JudgeRequest) };
    return judgeTake(postThrough(`${this.url}/t/${id}`, this.env), request, trajectory);
  }

  report(): Report {
    return this.run.report();
  }

  summary(report: Report): string {
    return summaryText(report);
  }

  unprintedSummary(isLast: boolean): string {
    // If a test is still running, its worker will ask later.
    const isBusy = !isLast && [...this.run.takes.values()].some(({ test }) => test);
    return (!isBusy && this.runnerSummary?.unprinted(this.report())) || '';
  }

  capture(): Promise<Capture> {
    this.#capture ??= import('./open-capture.js').then(({ openCapture }) =>
      openCapture(this.config, this.env, this.lifetime.setsUpClients, (id) => this.fetch(id)),
    );
    return this.#capture;
  }
}
