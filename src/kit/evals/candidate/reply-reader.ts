import type { Reply, Request } from '../../../core/exchange.js';
import { dialectOf } from '../../../dialects/choose.js';
import { StreamWatch } from '../../../dialects/stream-watch.js';
import type { LiveReply } from '../../../upstream/client.js';
import { Framer } from '../../../wire/framer.js';

/** How long a model gets for an answer. */
export const TIMEOUT_MS = 300_000;

/** Reads a live reply as it arrives. */
export class ReplyReader {
  readonly watch: StreamWatch;
  /** True once a stream has had more than keep-alives. */
  hasEvent = false;
  readonly #framer: Framer;

  constructor(
    request: Request,
    private readonly live: Pick<LiveReply, 'status' | 'headers'>,
    /** When the call was sent, by `performance.now()`. */
    private readonly start: number,
  ) {
    this.watch = new StreamWatch(dialectOf(request), request);
    this.#framer = new Framer(this.#type, request.path);
  }

  get size(): number {
    return this.#framer.size;
  }

  get ms(): number {
    return Math.round(performance.now() - this.start);
  }

  push(chunk: Buffer): void {
    const frames = this.#framer.push(chunk, this.ms);
    if (this.watch.see(this.#framer.framing ?? 'whole', frames)) this.hasEvent = true;
  }

  end(): Reply {
    this.#framer.end(this.ms);
    return { status: this.live.status, headers: { 'content-type': this.#type }, ...this.#framer.body() };
  }

  get #type(): string {
    return String(this.live.headers['content-type'] ?? '');
  }
}
