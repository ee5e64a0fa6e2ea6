import { sumOf } from '../../core/sum.js';
import type { Part, Transcript } from '../transcript.js';

/** Each draft reads the whole reply again, so one for every notice of a flood would cost the square of its length. */
const MOST_REREAD = 500_000;
/** Past that, notices are made safe in ever longer batches. */
const CHARACTERS_PER_BATCH_MS = 2000;
const LONGEST_BATCH_MS = 250;

/** Keeps from a crash what a server says after its response, or after a message that gets none. */
export class LateMessages {
  #part?: Part;
  /** The characters of that part when it was last drafted, and of all its drafts. */
  #size = 0;
  #reread = 0;
  readonly #held: (() => void)[] = [];
  #timer?: NodeJS.Timeout;

  constructor(private readonly transcript: Transcript) {}

  /** Calls `deliver` once the message that has just been added to the part is safe. */
  pass(part: Part | undefined, deliver: () => void): void {
    if (!part?.isWhole || !part.attempt || part.isDropped) {
      deliver();
      return;
    }
    if (part !== this.#part) {
      this.catchUp();
      [this.#part, this.#reread] = [part, 0];
    }
    this.#held.push(deliver);
    if (this.#reread <= MOST_REREAD) this.catchUp();
    else
      this.#timer ??= setTimeout(
        () => this.catchUp(),
        Math.min(this.#size / CHARACTERS_PER_BATCH_MS, LONGEST_BATCH_MS),
      );
  }

  /** Makes safe and delivers what is held, before something that must not overtake it. */
  catchUp(): void {
    const part = this.#part;
    if (!part || !this.#held.length) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#size = sumOf(part.reply.frames, ({ length }) => length);
    this.#reread += this.#size;
    if (!part.isDropped) this.transcript.complete([part]);
    for (const deliver of this.#held.splice(0)) deliver();
  }
}
