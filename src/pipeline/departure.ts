import type { LiveReply } from '../upstream/client.js';
import type { Incoming } from './incoming.js';
import type { Live } from './live-policy.js';

/** A request on its way to the upstream. */
export class Departure {
  readonly start = performance.now();
  readonly control = new AbortController();
  readonly #reply: Promise<LiveReply>;
  #isAwaited = false;

  /** `incoming` must have been `kept`. */
  constructor(
    readonly live: Live,
    readonly incoming: Incoming,
  ) {
    this.#reply = live.upstream.call(incoming, this.control.signal);
    // It may fail before anyone asks for the reply.
    this.#reply.catch(() => {});
  }

  reply(): Promise<LiveReply> {
    this.#isAwaited = true;
    return this.#reply;
  }

  abortUnlessAwaited(): void {
    if (!this.#isAwaited) this.control.abort();
  }
}
