// Clients act on the order in which parallel replies end, and often put it into their next request. So a take notes
// that order for live calls, and keeps to it for replayed ones.
import type { CassetteIndex } from './cassette-index.js';
import type { Cursors } from './cursors.js';
import { EndOrder } from './end-order.js';
import type { Entry } from './entry.js';
import { LiveOrder } from './live-order.js';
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
    const queue = this.#queues.get(group) ?? new ReplyQueue(this.cursors, this.#lastUnqueuedAt);
    this.#queues.set(group, queue);
    return (sender) => {
      const end = (): void => {
        sender.end();
        this.live.noteReplayed(entry);
      };
      queue.add({ entry, rank, previous, isPaced: pacedMs > 0, dueAt: now + pacedMs, start: sender.start, end });
    };
  }

  /** Ends every replayed reply that is waiting. */
  flush(): void {
    for (const queue of this.#queues.values()) queue.flush();
  }
}
