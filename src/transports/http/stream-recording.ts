import type { Reply } from '../../core/exchange.js';
import { streamedResponseOf } from '../../dialects/event-streams.js';
import type { StreamWatch } from '../../dialects/stream-watch.js';
import type { LiveStream } from '../../take/event-streams.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import type { LiveReply } from '../../upstream/client.js';
import { isEventStream } from '../../wire/headers.js';
import type { ReplyCopy } from './reply-copy.js';

/** A live call's part in the take's event streams: it may be one, fetched by GET, or cause the events of one. */
export class StreamRecording {
  /** When the client left the stream, in ms since the request. */
  leftMs?: number;
  readonly #stream?: LiveStream;

  constructor(
    private readonly take: Take,
    private readonly attempt: Attempt,
    private readonly watch: StreamWatch,
  ) {
    this.#stream = take.streams.begin(attempt);
  }

  /** True once the headers have shown that the call is such a stream. */
  get isOpen(): boolean {
    return !!this.#stream?.frameCount;
  }

  seeHeaders({ status, headers }: LiveReply, copy: ReplyCopy): void {
    if (!this.#stream || status !== 200 || !isEventStream(headers) || headers['content-encoding']) return;
    this.#stream.frameCount = () => copy.framer.frameCount;
    // It outlasts the calls that cause its events, which does not make those parallel.
    this.take.parallel?.live.end(this.attempt);
  }

  leave(ms: number): void {
    if (this.isOpen) this.leftMs ??= ms;
  }

  /** True if it is saved as far as it came, because its client left before it had an end. */
  isLeft(endedCleanly: boolean): boolean {
    const { isComplete, hasError, request } = this.watch;
    const hasEnd = isComplete || (endedCleanly && !streamedResponseOf(request));
    return this.leftMs !== undefined && !hasEnd && !hasError;
  }

  /** Must come before the reply is drafted or saved. */
  noteSteps({ frames }: Reply, isLeft = false): void {
    if (!this.#stream || !this.isOpen) return;
    this.attempt.stream = this.take.streams.stepsOf(this.#stream, frames.length, isLeft ? this.leftMs : undefined);
  }

  end(): void {
    this.take.streams.end(this.attempt, this.#stream);
  }
}
