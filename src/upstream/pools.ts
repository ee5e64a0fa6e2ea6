import type { Dispatcher } from 'undici';
import { lazy } from '../core/lazy.js';
import type { Trust } from './certificates.js';

const undici = lazy<typeof import('undici')>('undici');

/** Long enough for the user's command to have been spawned, so that warming up does not delay it. */
const WARM_UP_AFTER_MS = 20;
const TICK_MS = 200;
const LONGEST_STALL_MS = 500;

/** The connections to upstreams. */
export class Pools {
  /** By the URL of their proxy. */
  readonly #current = new Map<string, Dispatcher>();
  #warmUp?: NodeJS.Timeout;
  #ticker?: NodeJS.Timeout;
  #tickedAt = performance.now();

  constructor(private readonly trust: () => Trust) {}

  /** `proxy` is the URL of a network proxy. */
  get(proxy = ''): Dispatcher {
    this.#ticker ??= setInterval(() => this.#tick(), TICK_MS).unref();
    if (performance.now() - this.#tickedAt > LONGEST_STALL_MS) this.#tick();
    const pool = this.#current.get(proxy) ?? this.#open(proxy);
    this.#current.set(proxy, pool);
    return pool;
  }

  /** Loading undici and compiling its parser take 100 ms. A call to the proxy's own URL pays that ahead of the first live call. */
  warmUp(own: string): void {
    const { origin, pathname: path } = new URL(own);
    const call = async (): Promise<void> => {
      const { body } = await this.get().request({ origin, path, method: 'GET', reset: true });
      await body.dump();
    };
    this.#warmUp = setTimeout(() => call().catch(() => {}), WARM_UP_AFTER_MS).unref();
  }

  async close(): Promise<void> {
    clearTimeout(this.#warmUp);
    clearInterval(this.#ticker);
    await Promise.all([...this.#current.values()].map((pool) => pool.destroy()));
  }

  #open(proxy: string): Dispatcher {
    const { Agent, ProxyAgent } = undici();
    const trust = this.trust();
    if (!proxy) return new Agent({ connect: trust });
    // Plain HTTP is not tunnelled, because most proxies allow CONNECT only to port 443.
    return new ProxyAgent({ uri: proxy, proxyTunnel: false, requestTls: trust, proxyTls: trust });
  }

  /**
   * While this process is busy, an upstream may close idle connections without our seeing it. A call on one would fail,
   * and could not safely be sent again, so after a stall calls get new connections. Those under way go on.
   */
  #tick(): void {
    const hasStalled = performance.now() - this.#tickedAt > LONGEST_STALL_MS;
    this.#tickedAt = performance.now();
    if (!hasStalled) return;
    for (const pool of this.#current.values()) pool.close(() => {});
    this.#current.clear();
  }
}
