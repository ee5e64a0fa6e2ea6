import type { Part, Transcript } from '../transcript.js';

/** Each draft reads the whole reply again, so an endless stream of notices would cost the square of its length. */
const MOST_REREAD = 500_000;

/** Keeps from a crash what a server says after its response, or after a message that gets none. */
export class LateMessages {
  #part?: Part;
  /** The characters of that part that have been drafted again. */
  #reread = 0;
  #isBehind = false;

  constructor(private readonly transcript: Transcript) {}

  /** Must come before the client has the message. Past the limit, it waits for the transcript's next saving. */
  added(part: Part): void {
    if (!part.isWhole || !part.attempt || part.isDropped) return;
    if (part !== this.#part) [this.#part, this.#reread] = [part, 0];
    this.#isBehind = this.#reread > MOST_REREAD;
    if (this.#isBehind) return;
    for (const frame of part.reply.frames) this.#reread += frame.length;
    this.transcript.complete([part]);
  }

  /** The client says more, and that must not be recorded without what it may have waited for. */
  catchUp(): void {
    if (this.#isBehind && this.#part && !this.#part.isDropped) this.transcript.complete([this.#part]);
    this.#isBehind = false;
  }
}
