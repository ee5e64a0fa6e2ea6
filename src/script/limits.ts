import type { Limits } from './script.js';

/** Simulates a provider's rate limits. A rejected request does not count towards them. */
export class Limiter {
  readonly #windows: { most: number; ms: number; times: number[] }[];
  #running = 0;

  constructor(private readonly limits: Limits) {
    const { requestsPerMinute, requestsPerSecond } = limits;
    this.#windows = [
      { most: requestsPerMinute ?? 0, ms: 60_000, times: [] },
      { most: requestsPerSecond ?? 0, ms: 1000, times: [] },
    ].filter(({ most }) => most);
  }

  /** The seconds to wait before trying again; or 0, and then the request runs until `leave` is called. */
  enter(): number {
    const now = performance.now();
    const waits = this.#windows.map(({ most, ms, times }) =>
      times.length < most ? 0 : (times[0] as number) + ms - now,
    );
    const wait = Math.max(this.#running >= (this.limits.concurrency ?? Number.POSITIVE_INFINITY) ? 1000 : 0, ...waits);
    if (wait) return Math.ceil(wait / 1000);
    for (const { most, times } of this.#windows) if (times.push(now) > most) times.shift();
    this.#running++;
    return 0;
  }

  leave(): void {
    this.#running--;
  }
}
