import { setTimeout as sleep } from 'node:timers/promises';
import { referenceTo } from './end-order.js';
import type { Entry } from './entry.js';
import { gapBefore } from './order-delays.js';
import type { Attempt } from './recorder.js';

interface RunningCall {
  /** True if the client has the last event of a stream that is still open. */
  isDelivered(): boolean;
  onEnd?(at: number): void;
}

/** Notes the order in which the replies to a take's live calls end, and makes sure that the client sees that order. */
export class LiveOrder {
  readonly #running = new Map<Attempt, RunningCall>();
  /** The last reply of the present group so far, with `endedAt` as by `performance.now()`. */
  #latest?: { reference: string; rank: number; endedAt: Promise<number> };

  /** True if the calls that are running are part of a group. */
  get hasGroup(): boolean {
    return this.#running.size > 1 || !!this.#latest;
  }

  begin(attempt: Attempt, isDelivered: () => boolean): void {
    this.noteRequest();
    this.#running.set(attempt, { isDelivered });
  }

  /** SDKs send their next request without waiting for a complete stream to close. That is no overlap. */
  noteRequest(): void {
    if (this.#running.size !== 1 || this.hasGroup) return;
    for (const [attempt, call] of this.#running) if (call.isDelivered()) this.end(attempt);
  }

  /** Gives a complete reply the next position. If this returns a promise, the client must not have the end before. */
  append(attempt: Attempt): Promise<void> | undefined {
    const call = this.#running.get(attempt);
    const latest = this.#latest;
    if (!this.follow(attempt) || !call) return undefined;
    const endedAt = new Promise<number>((resolve) => {
      call.onEnd = resolve;
    });
    const rank = this.#push(referenceTo(attempt.file, attempt.old?.entry.recording.id ?? attempt.id), endedAt);
    return latest?.endedAt.then(async (at) => {
      const wait = at + gapBefore(rank) - performance.now();
      if (wait >= 1) await sleep(wait);
    });
  }

  /** Puts a reply after those that have ended, with no later one to wait for it. False if it is in no group. */
  follow(attempt: Attempt): boolean {
    attempt.isParallel = this.#running.has(attempt) && this.hasGroup;
    if (attempt.isParallel) attempt.endedAfter = this.#latest?.reference;
    return attempt.isParallel;
  }

  end(attempt: Attempt): void {
    this.#running.get(attempt)?.onEnd?.(performance.now());
    this.#running.delete(attempt);
    if (!this.#running.size) this.#latest = undefined;
  }

  /** In `auto`, a live call may overlap replayed ones. */
  noteReplayed({ file, recording }: Entry): void {
    if (this.#running.size) this.#push(referenceTo(file, recording.id), performance.now());
  }

  /** Returns the new rank. A reply whose client leaves early still counts as ending after those before it. */
  #push(reference: string, at: Promise<number> | number): number {
    const rank = this.#latest ? this.#latest.rank + 1 : 0;
    const endedAt = Promise.all([this.#latest?.endedAt ?? 0, at]).then((times) => Math.max(...times));
    this.#latest = { reference, rank, endedAt };
    return rank;
  }
}
