import { setTimeout as sleep } from 'node:timers/promises';
import { statusOf } from '../../core/error.js';
import { isOpenStream, type Reply, type Request, targetOf } from '../../core/exchange.js';
import { Latch } from '../../core/latch.js';
import { diagnose, ofState } from '../../diagnose/diagnosis.js';
import { streamedResponseOf } from '../../dialects/event-streams.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import { entryAt } from '../../take/end-order.js';
import type { Entry } from '../../take/entry.js';
import type { ReplayedStream } from '../../take/event-streams.js';
import type { Ongoing, Take } from '../../take/take.js';
import { frameBytes } from '../../wire/framer.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import type { Services } from '../services.js';
import { drained } from './respond.js';

/** How much longer than in the recording a stream may be silent before the user hears why. */
const PATIENCE_MS = 3000;
/** When a connection breaks, `fetch` drops what has not been read, and that would be the error event. */
const BREAK_AFTER_MS = 500;

/** True if the recording is a stream that cannot be sent at once. */
export function mustWait({ streams }: Take, { recording }: Entry): boolean {
  const after = recording.stream?.after;
  return isOpenStream(recording) || (!!after && !streams.hasCome(after));
}

/** Replays an event stream. Each event waits for the requests that came before it when it was recorded. */
export class StreamPlayer implements Ongoing, ReplayedStream {
  readonly #closed = new Latch();
  readonly done = this.#closed.opened;
  readonly request: Request;
  #woken = new Latch();
  #isOver = false;

  constructor(
    private readonly services: Services,
    private readonly take: Take,
    private readonly match: Match,
    private readonly asked: Side,
    private readonly response: ReplySink,
  ) {
    this.request = asked.print.request;
  }

  async play(opening: Reply): Promise<void> {
    const { take, response, match } = this;
    const { stream: { after, cues = [], leftMs } = {}, world } = match.entry.recording;
    const { pace } = this.services.settings;
    take.ongoing.add(this);
    take.streams.replayed.add(this);
    response.on('close', () => this.#finish());
    if (response.destroyed) return this.#finish();
    response.writeHead(opening.status, { ...opening.headers, 'x-reprise': 'replayed' }).flushHeaders();

    const waits = [...(after ? [{ frame: 0, after }] : []), ...cues];
    let [reply, time] = [opening, 0];
    for (const [index, due] of opening.times.entries()) {
      for (let cue = waits[0]; cue && cue.frame <= index && !this.#isOver; cue = waits[0]) {
        const cause = await this.#waitFor(cue.after, cue.after === after, due - time);
        time = Math.max(time, (cause?.recording.world.now ?? 0) - world.now);
        waits.shift();
        // That request may have brought ids and folders of this run, which the events quote.
        reply = take.render(match, this.asked);
      }
      if ((due - time) * pace >= 1) await sleep((due - time) * pace, undefined, { ref: false });
      time = Math.max(time, due);
      if (this.#isOver) return;
      if (!response.write(frameBytes(reply.framing, reply.frames[index] as string))) await drained(response);
    }
    if (leftMs === undefined) {
      response.end();
      return this.#finish();
    }
    // The server had not ended it, so an end here would pass for a whole answer.
    const isCutShort = !!streamedResponseOf(this.request);
    await this.#waitUntil(() => false, leftMs - time, 'the client had left it here when it was recorded', isCutShort);
  }

  wake(): void {
    this.#woken.open();
  }

  fail(): void {
    this.#breakOff('Reprise: A request that may cause the events of this stream has missed, so they are not sent.');
  }

  windDown(): void {
    this.abort();
  }

  abort(): void {
    if (!this.#isOver) this.response.socket?.destroySoon();
    this.#finish();
  }

  /** A request that `wasOver` before the stream began is not worth a long wait. */
  async #waitFor(reference: string, wasOver: boolean, recordedMs: number): Promise<Entry | undefined> {
    const { index, streams } = this.take;
    const cause = entryAt(index, reference);
    const why = cause
      ? `its next event follows ${targetOf(cause.recording.request)}, which has not been sent`
      : 'its next event follows a request that is no longer in the cassette';
    const hasCome = (): boolean => streams.hasCome(reference, wasOver ? undefined : this.match.entry);
    await this.#waitUntil(hasCome, recordedMs, why, wasOver || !cause);
    return cause;
  }

  /** A long wait is a miss if it `isHopeless`. Otherwise the client may only be slow, and it is reported. */
  async #waitUntil(isDue: () => boolean, recordedMs: number, why: string, isHopeless: boolean): Promise<void> {
    const { cassette, tally } = this.take;
    const line = `cassette "${cassette}": the event stream ${targetOf(this.request)} is kept waiting: ${why}`;
    const report = (): void => {
      tally.unused.add(line);
      this.services.settings.log?.warn({ cassette }, line);
    };
    const timer = setTimeout(isHopeless ? () => this.#miss(why) : report, Math.max(0, recordedMs) + PATIENCE_MS);
    try {
      while (!this.#isOver && !isDue()) {
        this.#woken = new Latch();
        await this.#woken.opened;
      }
      if (!this.#isOver) tally.unused.delete(line);
    } finally {
      clearTimeout(timer);
    }
  }

  #miss(why: string): void {
    const { take, asked } = this;
    const miss = { ...ofState(diagnose(take, asked, []), why), obstacle: 'that recording would answer again' };
    this.services.outcomes.miss(take, asked, miss, (message) => this.#breakOff(message));
  }

  /** The OpenAI and Anthropic SDKs throw on such an event. Any other client sees the connection break. */
  #breakOff(message: string): number {
    const { dialect } = this.asked.print;
    const status = statusOf('cassette_miss', dialect.refusalStatus);
    const { body } = dialect.error(status, 'cassette_miss', message);
    this.response.write(`event: error\ndata: ${JSON.stringify(body)}\n\n`);
    setTimeout(() => this.response.socket?.destroySoon(), BREAK_AFTER_MS).unref();
    this.#finish();
    return status;
  }

  #finish(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    const { ongoing, streams } = this.take;
    ongoing.delete(this);
    streams.replayed.delete(this);
    streams.noteEnd(this.match.entry);
    this.wake();
    this.#closed.open();
  }
}
