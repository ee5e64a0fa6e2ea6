import { Readable } from 'node:stream';
import type { Reply } from '../../../core/exchange.js';
import type { LiveReply } from '../../../upstream/client.js';
import type { ReplyReader } from '../candidate/reply-reader.js';

/** A live reply on its way to the client. `onEnd` is called once, before the client has the last of it. */
export class WatchedReply {
  readonly #held: Buffer[] = [];
  readonly #chunks: AsyncIterator<Buffer>;
  #isOver = false;

  constructor(
    private readonly live: LiveReply,
    private readonly reader: ReplyReader,
    private readonly maxBytes: number,
    private readonly onEnd: (reply: Reply, endedCleanly: boolean) => void,
  ) {
    this.#chunks = live.body[Symbol.asyncIterator]();
  }

  /** Reads ahead until a stream has begun well, or the reply is over. Nothing of it has reached the client then. */
  async readStart(): Promise<void> {
    const { reader, live } = this;
    while (!this.#isOver && !(reader.hasEvent && live.status < 300)) {
      const chunk = await this.#next().catch(() => undefined);
      if (chunk) this.#held.push(chunk);
    }
  }

  discard(): void {
    // A body that is destroyed emits an error, which nobody waits for.
    this.live.body.on('error', () => {}).destroy();
  }

  /** The whole reply, with what was read ahead. */
  relayed(headers: LiveReply['headers']): LiveReply {
    return { ...this.live, headers: { ...this.live.headers, ...headers }, body: Readable.from(this.#body()) };
  }

  async *#body(): AsyncGenerator<Buffer> {
    yield* this.#held.splice(0);
    for (let chunk = await this.#next(); chunk; chunk = await this.#next()) yield chunk;
  }

  async #next(): Promise<Buffer | undefined> {
    const { done, value } = await this.#chunks.next().catch((error) => {
      this.#end(false);
      throw error;
    });
    const { reader } = this;
    if (!done && !this.#isOver) reader.push(value);
    const { isComplete, hasError } = reader.watch;
    if (done || isComplete || hasError) this.#end(true);
    else if (reader.size > this.maxBytes) this.#end(false);
    return done ? undefined : value;
  }

  #end(endedCleanly: boolean): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.onEnd(this.reader.end(), endedCleanly);
  }
}
