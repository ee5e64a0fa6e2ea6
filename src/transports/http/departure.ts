import type { LiveReply, UpstreamClient } from '../../upstream/client.js';
import type { Incoming } from './incoming.js';

/** A request on its way to the upstream. */
export class Departure {
  readonly start = performance.now();
  readonly control = new AbortController();
  readonly #reply: Promise<LiveReply>;
  #isAwaited = false;

  /** `incoming` must have been `kept`. */
  constructor(
    readonly upstream: UpstreamClient,
    readonly incoming: Incoming,
  ) {
    this.#reply = upstream.call(incoming, this.control.signal);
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
