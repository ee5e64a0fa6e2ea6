import type { Cursors } from './cursors.js';
import type { Entry } from './entry.js';
import { gapBefore, LONGEST_WAIT_MS, START_STREAMS_MS } from './order-delays.js';

export interface Sender {
  /** Sends a stream up to its end. It may be called several times, or never. */
  start?(): void;
  /** Sends all that is left. */
  end(): void;
}

interface QueuedReply extends Sender {
  entry: Entry;
  rank: number;
  /** The recording that must end before it. */
  previous?: Entry;
  isPaced: boolean;
  /** When `--pace` lets it end, as by `performance.now()`. */
  dueAt: number;
}

/** Under a bare `serve`, a group that comes again after this much quiet is another run of its test. */
const NEW_RUN_MS = 1000;

/** Ends the replayed replies of one group in their recorded order. */
export class ReplyQueue {
  /** By rank. */
  readonly #waiting: QueuedReply[] = [];
  /** The keys that were asked for since the group last started over. Until it has, the cursors know. */
  #asked?: Set<string>;
  #askedAt = 0;
  /** True once a request has not come in time. */
  #hasGivenUp = false;
  /** The key of that request, and since when it has been awaited. */
  #overdue?: { key: string; since: number };
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly cursors: Cursors,
    /** When the last reply ended. */
    private endedAt: number,
    /** Told if a request does come after the queue has given up on it, with how long it took. */
    private readonly onLate: (ms: number) => void,
  ) {}

  add(reply: QueuedReply): void {
    const { entry, rank } = reply;
    if (!this.cursors.repeats.isOnePass) this.#startOverIfNewRun(entry);
    this.#asked?.add(entry.key);
    this.#askedAt = performance.now();
    if (this.#overdue?.key === entry.key) {
      this.onLate(this.#askedAt - this.#overdue.since);
      this.#overdue = undefined;
    }
    if (this.#hasGivenUp && !this.#waiting.length) {
      this.#end(reply);
      return;
    }
    this.#waiting.splice(this.#waiting.findLastIndex((other) => other.rank <= rank) + 1, 0, reply);
    this.#advance();
  }

  flush(): void {
    clearTimeout(this.#timer);
    for (const reply of this.#waiting.splice(0)) this.#end(reply);
  }

  #wasAsked(entry: Entry): boolean {
    return this.#asked ? this.#asked.has(entry.key) : this.cursors.usesOf(entry) > 0;
  }

  #startOverIfNewRun(entry: Entry): void {
    const isRepeat = this.#asked ? this.#asked.has(entry.key) : this.cursors.usesOf(entry) > 1;
    const triesAgain = this.#hasGivenUp && performance.now() - this.#askedAt > NEW_RUN_MS;
    if (!isRepeat && !triesAgain) return;
    this.#asked = new Set();
    this.#overdue = undefined;
    if (triesAgain) this.#hasGivenUp = false;
    // If replies are still waiting, several clients are using the group at once, and no one order suits them.
    this.#hasGivenUp ||= this.#waiting.length > 0;
    this.flush();
  }

  #advance(): void {
    clearTimeout(this.#timer);
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const { previous, rank, isPaced, dueAt } = next;
      if (previous && !this.#hasGivenUp && !this.#wasAsked(previous)) {
        this.#awaitRequest(previous);
        return;
      }
      const gap = gapBefore(rank, isPaced ? 0 : previous?.recording.reply.frames.length);
      const wait = Math.max(dueAt, this.endedAt + gap) - performance.now();
      if (wait >= 1) {
        this.#timer = setTimeout(() => this.#advance(), wait);
        return;
      }
      this.#waiting.shift();
      this.#end(next);
    }
  }

  #awaitRequest({ key }: Entry): void {
    const since = performance.now();
    this.#unlessAsked(START_STREAMS_MS, () => {
      for (const reply of this.#waiting) reply.start?.();
      this.#unlessAsked(LONGEST_WAIT_MS - START_STREAMS_MS, () => {
        this.#hasGivenUp = true;
        this.#overdue = { key, since };
        this.#advance();
      });
    });
  }

  /** Calls `then` if no request of the group comes within `ms`. */
  #unlessAsked(ms: number, then: () => void): void {
    const askedAt = this.#askedAt;
    // If this process was busy, the request may be in a socket already. Immediates run after sockets have been read.
    this.#timer = setTimeout(() => setImmediate(() => askedAt === this.#askedAt && then()), ms);
  }

  #end(reply: QueuedReply): void {
    reply.end();
    this.endedAt = performance.now();
  }
}
