import { sumOf } from '../../core/sum.js';
import type { PendingRecording, Transcript } from '../transcript.js';

/** Journaling a reply reads all of it again, so doing that for each notification of a flood would take quadratic time. */
const MOST_REREAD = 500_000;
/** Past that, notifications are journaled in ever longer batches. */
const CHARACTERS_PER_BATCH_MS = 2000;
const LONGEST_BATCH_MS = 250;

/** Journals what a server sends after its response, or after a notification, before the client gets it. */
export class LateMessages {
  #draft?: PendingRecording;
  /** The characters of that draft when it was last drafted, and of all its drafts. */
  #size = 0;
  #reread = 0;
  readonly #held: (() => void)[] = [];
  #timer?: NodeJS.Timeout;

  constructor(private readonly transcript: Transcript) {}

  /** Calls `deliver` once the message that has just been added to the draft is safe. */
  pass(draft: PendingRecording | undefined, deliver: () => void): void {
    if (!draft?.isWhole || !draft.attempt || draft.isDropped) {
      deliver();
      return;
    }
    if (draft !== this.#draft) {
      this.catchUp();
      [this.#draft, this.#reread] = [draft, 0];
    }
    this.#held.push(deliver);
    if (this.#reread <= MOST_REREAD) this.catchUp();
    else
      this.#timer ??= setTimeout(
        () => this.catchUp(),
        Math.min(this.#size / CHARACTERS_PER_BATCH_MS, LONGEST_BATCH_MS),
      );
  }

  /** Journals and delivers what is held, before something that must not overtake it. */
  catchUp(): void {
    const draft = this.#draft;
    if (!draft || !this.#held.length) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#size = sumOf(draft.reply.frames, ({ length }) => length);
    this.#reread += this.#size;
    if (!draft.isDropped) this.transcript.complete([draft]);
    for (const deliver of this.#held.splice(0)) deliver();
  }
}
