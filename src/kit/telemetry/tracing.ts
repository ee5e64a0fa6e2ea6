import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import type { Log } from '../../core/log.js';
import { type TraceContext, traceIn } from '../../core/trace-context.js';
import type { Run } from '../../take/run.js';
import type { Report } from '../../take/tally.js';
import type { WatchedExchange, WatchedTake, Watcher } from '../../take/watcher.js';
import { describeExchange, describeTake } from './conventions.js';
import type { TraceSettings } from './trace-settings.js';
import type { SpanCommand, TraceWorkerStatus, WorkerSettings } from './trace-worker.js';

/** The SDK loads in well under a second, unless the machine is very busy. */
const LONGEST_START_MS = 10_000;

/**
 * Describes takes and exchanges to a thread that runs the SDK. There it costs a request no time, shares no globals
 * with an application's own SDK, and its retries can be ended when the collector is down.
 */
export class Tracing implements Watcher {
  readonly #worker: Worker;
  readonly #trace?: TraceContext;
  readonly #ready: Promise<unknown>;
  readonly #ended: Promise<unknown>;
  #hasWarned = false;
  #hasSpans = false;

  constructor(
    private readonly run: Run,
    private readonly settings: TraceSettings,
    env: Environment,
    private readonly log?: Log,
  ) {
    const worker = new Worker(createRequire(import.meta.url).resolve('#trace-worker'), {
      workerData: { protocol: settings.protocol, version: manifest.version } satisfies WorkerSettings,
      env: Object.fromEntries(Object.entries(env).filter(([name, value]) => name.startsWith('OTEL_') && value)),
      execArgv: [],
    });
    this.#worker = worker;
    this.#trace = traceIn({ traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE });
    this.#ended = new Promise((resolve) => worker.on('exit', resolve));
    this.#ready = new Promise((resolve) => worker.once('message', resolve).on('exit', resolve));
    worker.on('error', (error) => this.#warn(messageOf(error)));
    worker.on('message', ({ trouble }: TraceWorkerStatus) => trouble && this.#warn(trouble));
    worker.unref();
    run.watch(this);
  }

  opened(take: WatchedTake): void {
    this.#send(() => ({ type: 'open', take: take.id, start: take.start, trace: this.#trace, ...describeTake(take) }));
  }

  exchanged(take: WatchedTake, watched: WatchedExchange): void {
    this.#send(() => {
      const exchange = watched.read();
      const { startedAt: start, ms, trace } = exchange;
      const description = describeExchange(take, exchange, this.settings.hasContent);
      return { type: 'call', take: take.id, start, end: start + ms, trace, ...description };
    });
  }

  closed(take: WatchedTake, report: Report): void {
    this.#send(() => ({ type: 'close', take: take.id, end: Date.now(), ...describeTake(take, report) }));
  }

  /** Sends what is left. It never fails. */
  async stop(): Promise<void> {
    if (this.#hasSpans) {
      this.#send(() => ({ type: 'stop' }));
      await this.#within(this.#ready, LONGEST_START_MS, 'the OpenTelemetry SDK did not load');
      await this.#within(this.#ended, this.settings.patienceMs, 'the collector did not take them in time');
    }
    await this.#worker.terminate();
  }

  async #within(event: Promise<unknown>, ms: number, otherwise: string): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((resolve) => {
      timer = setTimeout(() => resolve(this.#warn(otherwise)), ms);
    });
    await Promise.race([event, late]);
    clearTimeout(timer);
  }

  #send(command: () => SpanCommand): void {
    try {
      this.#worker.postMessage(command());
      this.#hasSpans = true;
    } catch (error) {
      this.#warn(messageOf(error));
    }
  }

  #warn(why: string): void {
    if (!this.#hasWarned) this.log?.warn({}, `Some spans were not sent: ${this.run.redactor.text(why)}.`);
    this.#hasWarned = true;
  }
}
