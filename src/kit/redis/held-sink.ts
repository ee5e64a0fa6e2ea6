import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { ReplySink } from '../../wire/reply-sink.js';

/**
 * Keeps what is written from the client until `saved` settles, so that the client never sees what a crash could undo.
 * If saving fails, `refuse` answers in the reply's place, or the connection breaks if the reply has begun.
 */
export class HeldSink implements ReplySink {
  readonly req: IncomingMessage;
  readonly socket = { destroySoon: (): void => this.#hold(() => this.sink.socket?.destroySoon()) };
  headersSent = false;
  writableEnded = false;
  readonly #queue: (() => unknown)[] = [];
  #isOwnError = false;
  #isLost = false;

  constructor(
    private readonly sink: ReplySink,
    private readonly saved: () => Promise<void>,
    private readonly refuse: (error: unknown) => void,
  ) {
    this.req = sink.req;
  }

  get writableLength(): number {
    return this.sink.writableLength;
  }

  get writableNeedDrain(): boolean {
    return this.sink.writableNeedDrain;
  }

  get destroyed(): boolean {
    return this.sink.destroyed;
  }

  writeHead(status: number, headers: OutgoingHttpHeaders | string[] = {}): this {
    this.#isOwnError = 'x-reprise-error' in headers;
    this.#send(() => this.sink.writeHead(status, headers));
    return this;
  }

  flushHeaders(): void {
    this.#send(() => this.sink.flushHeaders());
  }

  write(chunk: Buffer | string): boolean {
    this.#send(() => this.sink.write(chunk));
    return !this.writableNeedDrain;
  }

  end(chunk?: Buffer | string, encoding: BufferEncoding = 'utf8'): void {
    this.#send(() => (chunk === undefined ? this.sink.end() : this.sink.end(chunk, encoding)));
    this.writableEnded = true;
  }

  destroy(): void {
    this.#send(() => this.sink.destroy());
  }

  on(event: 'close' | 'drain', listener: () => void): this {
    this.sink.on(event, listener);
    return this;
  }

  off(event: 'close' | 'drain', listener: () => void): this {
    this.sink.off(event, listener);
    return this;
  }

  #send(step: () => unknown): void {
    this.headersSent = true;
    if (!this.writableEnded) this.#hold(step);
  }

  #hold(step: () => unknown): void {
    // An exchange is counted just after its reply is written, and that must be saved too.
    if (!this.#isLost && this.#queue.push(step) === 1) process.nextTick(() => this.#release());
  }

  async #release(): Promise<void> {
    const count = this.#queue.length;
    try {
      await this.saved();
    } catch (error) {
      // An error of Reprise's own promises the client nothing, and says more than one about the store would.
      this.#isLost = !this.#isOwnError;
      if (this.#isLost) return this.#run(() => (this.sink.headersSent ? this.sink.destroy() : this.refuse(error)));
    }
    for (const step of this.#queue.splice(0, count)) this.#run(step);
    if (this.#queue.length) process.nextTick(() => this.#release());
  }

  #run(step: () => unknown): void {
    try {
      step();
    } catch {
      this.sink.destroy();
    }
  }
}
