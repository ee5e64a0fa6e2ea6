import { existsSync } from 'node:fs';
import path from 'node:path';
import { shortHash } from '../core/digest.js';
import { messageOf } from '../core/error.js';
import { pathFrom } from '../core/files.js';
import { HOST } from '../core/processes.js';
import { causeText } from '../diagnose/miss-text.js';
import { type Checkout, checkoutOf } from '../history/checkout.js';
import { withoutCredentials } from '../history/command-line.js';
import { writeReports } from '../history/report-files.js';
import { reportsOf } from '../history/reports.js';
import {
  type CauseRecord,
  type GateRecord,
  RUN_FORMAT,
  type RunRecord,
  type TakeRecord,
  type Totals,
  testsOf,
} from '../history/run-record.js';
import { newRunId, RunStore } from '../history/run-store.js';
import { isReadOnly } from '../history/state-folder.js';
import { filtersIn, selectorsIn } from '../history/suite.js';
import type { Redactor } from '../redact/redactor.js';
import type { Take } from '../take/take.js';
import type { Cause, Report } from '../take/tally.js';
import type { Config } from './config/resolve.js';
import type { RepriseProxy } from './proxy.js';
import { RECORD_AGAIN } from './summary.js';

/** What is kept of a take, so that the take itself can be freed. */
export interface TakeSummary extends Pick<Take, 'cassette' | 'test' | 'result' | 'start' | 'options'> {
  folder: string;
  end: number;
  used: string[];
  report: Report;
  redactor: Redactor;
}

export interface RunSource {
  kind: RunRecord['kind'];
  command?: string[];
  /** The test runner's process. */
  runner?: number;
}

export interface Ending {
  exitCode?: number;
  isInterrupted?: boolean;
  gates?: GateRecord[];
}

function totalsOf(
  { counts, saved, liveTokens, unrecorded, errors }: Report,
  start: number,
  end: number,
  redact: (text: string) => string,
): Totals {
  return {
    counts,
    tokens: { live: liveTokens, saved: saved.tokens },
    savedMs: saved.ms,
    startedAt: new Date(start).toISOString(),
    ms: end - start,
    unrecorded: unrecorded.map(redact),
    errors: errors.map(redact),
  };
}

function takeRecordOf(summary: TakeSummary, cwd: string): TakeRecord {
  const { cassette, folder, options, test, result, report, start, end, used, redactor } = summary;
  const redact = (text: string): string => redactor.text(text);
  return {
    cassette: redact(cassette),
    folder,
    mode: options.mode,
    test: test && { file: redact(test.file), title: redact(test.title) },
    hasFile: test && existsSync(path.resolve(cwd, test.file)),
    result,
    ok: report.ok,
    ...totalsOf(report, start, end, redact),
    causes: report.causes.map(({ number }) => number),
    used,
  };
}

function causeRecordOf(cause: Cause, redact: (text: string) => string): CauseRecord {
  const { id, number, count, reason } = cause;
  const changes = cause.changes.map(({ place, recorded, present }) => ({ place, recorded, present }));
  const text = redact(causeText(cause, RECORD_AGAIN));
  return { id, number, count, cassette: redact(cause.cassette), target: cause.target, reason, changes, text };
}

function statusOf({ kind, takes }: RunRecord, ok: boolean, { exitCode, isInterrupted }: Ending): RunRecord['status'] {
  // An attached proxy does not learn the runner's exit code, so the tests' own results stand in for it.
  const verdicts = kind === 'run' ? [] : [...testsOf({ takes }).values()].map(({ verdict }) => verdict);
  if (isInterrupted || verdicts.includes('unfinished')) return 'aborted';
  return ok && !exitCode && !verdicts.includes('failed') ? 'passed' : 'failed';
}

/** Makes a run's record, and writes it to the history and the reports. */
export class RunWriter {
  readonly #id: string;
  readonly #store: RunStore;
  readonly #records = new WeakMap<TakeSummary, TakeRecord>();
  #isClosed = false;
  #hasWarned = false;

  static async open(proxy: RepriseProxy, config: Config, source: RunSource, start: number): Promise<RunWriter> {
    return new RunWriter(proxy, config, source, start, await checkoutOf(config.cwd, config.env));
  }

  private constructor(
    private readonly proxy: RepriseProxy,
    private readonly config: Config,
    private readonly source: RunSource,
    private readonly start: number,
    private readonly checkout: Checkout,
  ) {
    this.#id = newRunId(start, proxy.run.runTag);
    this.#store = new RunStore(config.cwd);
  }

  checkpoint(summaries: TakeSummary[]): void {
    if (!this.#isClosed) this.#keep(this.#record(summaries));
  }

  /** Returns an error message for each report that could not be written. */
  close(summaries: TakeSummary[], ending: Ending): string[] {
    this.#isClosed = true;
    const { exitCode, gates } = ending;
    const recorded = { ...this.#record(summaries), exitCode, gates };
    const ended = (faults: string[]): RunRecord => ({
      ...recorded,
      status: statusOf(recorded, this.proxy.report().ok && !faults.length, ending),
      errors: [...recorded.errors, ...faults],
    });
    const files = (this.config.report ?? []).map((file) => path.resolve(this.config.cwd, file));
    const faults = writeReports(files, (sofar) => reportsOf(ended(sofar)));
    this.#keep(ended(faults));
    return faults;
  }

  #keep(run: RunRecord): void {
    // A server that got no request is left out of the history.
    if (run.kind !== 'run' && !run.takes.length) return;
    try {
      this.#store.write(run);
      if (this.#isClosed) this.#store.trim(run.id);
    } catch (error) {
      if (this.#hasWarned || isReadOnly(error)) return;
      this.#hasWarned = true;
      this.proxy.log?.warn({}, `This run cannot be kept for reprise runs: ${messageOf(error)}`);
    }
  }

  #record(summaries: TakeSummary[]): RunRecord {
    const { proxy, config, source } = this;
    // The tests of a suite share a few keys, so the last 20 redactors are enough to know them.
    const redactors = [...new Set(summaries.map(({ redactor }) => redactor))].slice(-20);
    const redact = (text: string): string => redactors.reduce((rest, each) => each.text(rest), proxy.redact(text));
    const report = proxy.report();
    const [filters, selectors] = [filtersIn(config.env).map(redact), selectorsIn(config.env).map(redact)];
    return {
      format: RUN_FORMAT,
      id: this.#id,
      kind: source.kind,
      status: 'running',
      command: withoutCredentials(source.command ?? []).map(redact),
      filters: filters.length ? filters : undefined,
      selection: selectors.length ? shortHash(selectors.join('\n'), 8) : undefined,
      ...this.checkout,
      mode: config.mode,
      dir: pathFrom(config.cwd, proxy.run.store.dir) || '.',
      process: { pid: process.pid, host: HOST, runner: source.runner },
      ...totalsOf(report, this.start, Date.now(), redact),
      causes: report.causes.map((cause) => causeRecordOf(cause, redact)),
      takes: summaries.map((summary) => {
        if (!this.#records.has(summary)) this.#records.set(summary, takeRecordOf(summary, config.cwd));
        return this.#records.get(summary) as TakeRecord;
      }),
    };
  }
}
