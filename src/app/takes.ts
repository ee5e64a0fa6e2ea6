import { cassetteFolder } from '../cassette/name.js';
import { type Config, mayGoLive } from '../config/resolve.js';
import { sdkVariables } from '../config/sdk-variables.js';
import { messageOf, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { compilePattern } from '../match/rules.js';
import { CheckedScript } from '../script/script.js';
import type { Address } from '../server/address.js';
import type { Controls, TakeRequest } from '../server/control.js';
import type { Studio } from '../take/studio.js';
import type { Take } from '../take/take.js';
import type { Report } from '../take/tally.js';
import { summaryText } from './summary.js';

/** Opens a proxy's takes as its config says: those that a URL implies, and those of the control API. */
export class Takes implements Controls {
  /** Takes that were opened by a URL, by cassette. */
  readonly implicit = new Map<string, Take>();
  /** Further variables for a take, by its id. */
  moreVariables?: (take: string) => Record<string, string>;
  readonly #start = Date.now();
  readonly #shared: RegExp[];

  constructor(
    private readonly studio: Studio,
    private readonly config: Config,
    private readonly env: Environment,
    private readonly isEndless: boolean,
  ) {
    this.#shared = config.shared.map((source, index) => new RegExp(compilePattern(source, `shared[${index}]`).source));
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
        isEndless: this.isEndless,
        start: this.#start,
        script: this.studio.script,
      };
      take = this.implicit.get(folder) ?? this.studio.open(options);
      this.implicit.set(cassette, take).set(folder, take);
    }
    return take;
  }

  find(id: string): Take {
    const take = this.studio.takes.get(id);
    if (take) return take;
    throw new RepriseError(
      'not_found',
      'This take is closed, or was never opened. A client that outlives its test must get the new base URL.',
    );
  }

  open({ cassette, mode: given, test, script: data }: TakeRequest): Take {
    const { config } = this;
    const script = data ? new CheckedScript(data, `the script of "${cassette}"`, 'bad_request') : this.studio.script;
    const mode = given ?? (data && !config.isModeChosen ? 'replay' : undefined);
    if (mode && mode !== 'replay' && !mayGoLive(config))
      throw new RepriseError('forbidden', `This proxy was started in replay mode, so a take cannot be in ${mode}.`);
    const modes = mode ? { mode } : { mode: config.mode, routeMode: config.routeMode, mcpMode: config.mcpMode };
    return this.studio.open({ cassette, test, script, ...modes, hasJournal: true, shared: this.#shared });
  }

  /** When it settles, the take's recordings are in their files. */
  async close(take: Take): Promise<Report> {
    const report = await this.studio.close(take);
    if (!report.counts.recorded) return report;
    return this.studio.store.flush().then(
      () => report,
      (error) => ({ ...report, ok: false, errors: [...report.errors, messageOf(error)] }),
    );
  }

  variables(base: string, { id, options }: Take): Record<string, string> {
    const variables = sdkVariables(base, { routeMode: {}, ...options, routes: this.config.routes }, this.env);
    return { ...variables, ...this.moreVariables?.(id) };
  }

  report(): Report {
    return this.studio.report();
  }

  summary(report: Report): string {
    return summaryText(report);
  }
}
