import { isStreamed, type Reply } from '../../core/exchange.js';
import { Answer } from '../../core/step.js';
import { rememberAnswer } from '../../dialects/conversation.js';
import type { StreamWatch } from '../../dialects/stream-watch.js';
import type { LiveReply } from '../../upstream/client.js';
import { readEvent } from '../../wire/event.js';
import { Framer } from '../../wire/framer.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { Reservation } from './capacity.js';

/** A reply is in memory as bytes, as frames, and as what they say. */
const COPIES = 3;

/** Our copy of a live reply. Past a limit it is dropped, and the reply is only passed on. */
export class ReplyCopy {
  framer: Framer;
  /** Which limit it has passed. */
  passed?: 'size' | 'memory';
  hasBegun = false;
  /** A stream's, put together on the way: reading it afterwards would parse each event again, and keep them all. */
  #answer = new Answer();
  #latest?: Reply;

  constructor(
    private readonly live: LiveReply,
    private readonly path: string,
    private readonly response: ReplySink,
    private readonly maxBytes: number,
    private readonly watch: StreamWatch,
  ) {
    this.framer = this.#newFramer();
  }

  /** Returns whether the chunk completes a frame that is more than a keep-alive. */
  push(chunk: Buffer, time: number): boolean {
    this.hasBegun = true;
    if (this.passed) return false;
    const size = this.framer.size + chunk.length;
    const reservation = Reservation.of(this.response.req);
    const hasRoom = reservation?.add(chunk.length * COPIES) !== false;
    if (hasRoom && size <= this.maxBytes) return this.#see(this.framer.push(chunk, time));
    this.passed = size > this.maxBytes ? 'size' : 'memory';
    this.framer = this.#newFramer();
    this.#answer = new Answer();
    // What the client has not read yet stays.
    reservation?.add(this.response.writableLength - size * COPIES);
    return false;
  }

  end(time: number): void {
    this.#see(this.framer.end(time));
  }

  /** The same object until it grows, because what has been read from a reply is remembered by that. */
  get reply(): Reply {
    const body = this.framer.body();
    if (this.#latest?.frames.length !== body.frames.length || body.framing === 'base64') {
      const headers = Object.entries(this.live.headers).map(([name, value]) => [name, String(value)]);
      this.#latest = { status: this.live.status, headers: Object.fromEntries(headers), ...body };
      if (isStreamed(body.framing) && this.live.status < 300) rememberAnswer(body.frames, this.#answer);
    }
    return this.#latest;
  }

  #see(frames: string[]): boolean {
    const { framing = 'whole' } = this.framer;
    if (!isStreamed(framing)) return false;
    const events = frames.map((frame) => readEvent(framing, frame));
    for (const { data } of events) if (data) this.watch.dialect.read(data, this.#answer);
    return this.watch.see(framing, frames, events);
  }

  #newFramer(): Framer {
    return new Framer(String(this.live.headers['content-type'] ?? ''), this.path);
  }
}
