import { setTimeout as sleep } from 'node:timers/promises';
import { atOnce } from '../../../core/at-once.js';
import type { CallFailure } from './trouble.js';

export const CONCURRENCY = 4;
const MOST_TRIES = 4;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 300_000;

/** One try of a call. With no trouble, an error is not tried again. */
export type TryResult<T> = { value: T } | { error: unknown; trouble?: CallFailure };

/** When Reprise's own calls may go: only so many at once, and none while a provider has asked to wait. */
export class Pace {
  /** Why nothing more is sent. */
  stopped?: string;
  readonly #abort = new AbortController();
  #notBefore = 0;

  constructor(private readonly say: (line: string) => void) {}

  /** A new one for each call: `fetch` leaves its listener on a signal, and Node warns of many on one. */
  get signal(): AbortSignal {
    return AbortSignal.any([this.#abort.signal]);
  }

  /** Ends the waits that are under way, too. */
  abort(why: string): void {
    this.stopped = why;
    this.#abort.abort();
  }

  /** Starts the jobs in order, until it is stopped. */
  each<T>(jobs: T[], concurrency: number, work: (job: T, index: number) => Promise<void>): Promise<void> {
    return atOnce(concurrency, jobs, async (job, index) => this.stopped || work(job, index));
  }

  async turn(): Promise<void> {
    while (!this.stopped && Date.now() < this.#notBefore) await this.#sleep(this.#notBefore - Date.now());
    if (this.stopped) throw new Error(this.stopped);
  }

  /** A rate limit is the account's, so every call waits. */
  heed({ message, isFatal, waitMs = 0 }: CallFailure): void {
    if (isFatal) this.stopped ??= message;
    else if (waitMs > LONGEST_WAIT_MS) this.stopped ??= `the provider asks to wait ${Math.ceil(waitMs / 1000)} s`;
    else if (waitMs) {
      this.#notBefore = Math.max(this.#notBefore, Date.now() + waitMs);
      this.say(`waiting ${waitMs / 1000} s, as the provider asks`);
    }
  }

  async retry<T>(call: () => Promise<TryResult<T>>): Promise<T> {
    for (let tries = 1; ; tries++) {
      await this.turn();
      const tried = await call();
      if ('value' in tried) return tried.value;
      const { error, trouble } = tried;
      if (trouble) this.heed(trouble);
      if (!trouble?.mayPass || tries === MOST_TRIES || this.stopped) throw error;
      if (trouble.waitMs === undefined) await this.#sleep(FIRST_WAIT_MS * 2 ** (tries - 1));
    }
  }

  #sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal });
  }
}
