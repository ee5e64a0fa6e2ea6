// Clients act on the order in which parallel replies end, and often put it into their next request. So a take notes
// that order for live calls, and keeps to it for replayed ones.
import type { CassetteIndex } from './cassette-index.js';
import type { Cursors } from './cursors.js';
import { EndOrder } from './end-order.js';
import type { Entry } from './entry.js';
import { LiveOrder } from './live-order.js';
import { LONGEST_WAIT_MS } from './order-delays.js';
import { ReplyQueue, type Sender } from './reply-queue.js';

/** Puts a reply into the queue of its group, which may end it at once. */
export type Enqueue = (sender: Sender) => void;

/** The order of one take's HTTP replies. */
export class ParallelCalls {
  readonly live = new LiveOrder();
  readonly #order: EndOrder;
  /** By group. */
  readonly #queues = new Map<string, ReplyQueue>();
  #lastUnqueuedAt = 0;
  #lateMs?: number;

  constructor(
    index: CassetteIndex,
    private readonly cursors: Cursors,
  ) {
    this.#order = new EndOrder(index);
  }

  /**
   * For a recording that has just been used, whose reply takes `pacedMs` to send. Undefined if it need not wait, as
   * with any call that overlapped no other.
   */
  queueFor(entry: Entry, pacedMs: number): Enqueue | undefined {
    this.live.noteRequest();
    const { group, rank, previous } = this.#order.positionOf(entry) ?? { group: entry.key, rank: 0 };
    const now = performance.now();
    if (!rank && !pacedMs && !this.#queues.has(group)) {
      this.#lastUnqueuedAt = now;
      this.live.noteReplayed(entry);
      return undefined;
    }
    const queue = this.#queues.get(group) ?? this.#newQueue();
    this.#queues.set(group, queue);
    return (sender) => {
      const end = (): void => {
        sender.end();
        this.live.noteReplayed(entry);
      };
      queue.add({ entry, rank, previous, isPaced: pacedMs > 0, dueAt: now + pacedMs, start: sender.start, end });
    };
  }

  #newQueue(): ReplyQueue {
    return new ReplyQueue(this.cursors, this.#lastUnqueuedAt, (ms) => {
      this.#lateMs = Math.round(ms);
    });
  }

  /** A warning for the first miss after a request came too late for its group to keep its order. */
  lateWarning(): string | undefined {
    const ms = this.#lateMs;
    this.#lateMs = undefined;
    if (ms === undefined) return undefined;
    return (
      `A parallel request came ${ms} ms after the others, and replay waits only ${LONGEST_WAIT_MS} ms. ` +
      'So their replies ended in another order than recorded, which may explain this miss.'
    );
  }

  /** Ends every replayed reply that is waiting. */
  flush(): void {
    for (const queue of this.#queues.values()) queue.flush();
  }
}
