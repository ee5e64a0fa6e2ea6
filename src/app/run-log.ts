import { hasTraffic } from '../core/exchange.js';
import type { Report } from '../take/tally.js';
import type { WatchedTake } from '../take/watcher.js';
import type { Config } from './config/resolve.js';
import type { RepriseProxy } from './proxy.js';
import type { Ending, RunSource, RunWriter, TakeSummary } from './run-writer.js';

/** Late enough not to delay the first replies. */
const FIRST_WRITE_MS = 300;
const WRITE_EVERY_MS = 10_000;
/** Past this, `serve` forgets its oldest takes. Any other run keeps all, as `prune` deletes what it did not use. */
const MOST_TAKES = 10_000;

function summaryOf(take: WatchedTake, report: Report): TakeSummary {
  const { cassette, test, result, start, options, redactor } = take;
  const used = [...take.cursors.uses.keys()];
  return {
    cassette,
    test,
    result,
    start,
    options,
    redactor,
    folder: take.index.cassette,
    end: Date.now(),
    used,
    report,
  };
}

/** Collects a proxy's takes for the run history. `RunWriter`, which loads later, builds and writes the record. */
export class RunLog {
  readonly #start = Date.now();
  readonly #closed: TakeSummary[] = [];
  #writer?: Promise<RunWriter>;
  #timer: NodeJS.Timeout;

  constructor(
    private readonly proxy: RepriseProxy,
    private readonly config: Config,
    private readonly source: RunSource,
  ) {
    proxy.run.watch({
      closed: (take, report) => {
        // Fixtures open takes for calls that belong to no test, and replace an automatic one if its test gives options.
        const isSpare = !take.test || (take.isAutomatic && !take.result);
        if (isSpare && report.ok && !hasTraffic(report)) return;
        this.#closed.push(summaryOf(take, report));
        if (source.kind === 'serve' && this.#closed.length > MOST_TAKES) this.#closed.splice(0, MOST_TAKES / 10);
      },
    });
    this.#timer = setTimeout(() => this.#checkpoint(), FIRST_WRITE_MS).unref();
  }

  /** Call it once the proxy has stopped. Returns an error message for each report that could not be written. */
  async close(ending: Ending = {}): Promise<string[]> {
    clearTimeout(this.#timer);
    return (await this.#load()).close(this.#closed, ending);
  }

  #load(): Promise<RunWriter> {
    this.#writer ??= import('./run-writer.js').then(({ RunWriter }) =>
      RunWriter.open(this.proxy, this.config, this.source, this.#start),
    );
    return this.#writer;
  }

  /** Writes the run so far, in case the process is killed. */
  async #checkpoint(): Promise<void> {
    this.#timer = setTimeout(() => this.#checkpoint(), WRITE_EVERY_MS).unref();
    const writer = await this.#load().catch(() => undefined);
    const open = [...this.proxy.run.takes.values()].map((take) => summaryOf(take, take.tally.report()));
    writer?.checkpoint([...this.#closed, ...open]);
  }
}
