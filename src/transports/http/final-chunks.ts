import type { ReplySink } from '../../wire/reply-sink.js';

/** After each save it waits this many times as long, so saving takes at most a fifth of the time. */
const REST_PER_SAVING = 4;

/**
 * Holds back the chunks of a stream that is complete until they are saved, because SDKs do not wait for its end.
 * More may follow, and some models mark every chunk as the last, so chunks that come close together share one saving.
 */
export class FinalChunks {
  readonly #chunks: Buffer[] = [];
  #timer?: NodeJS.Timeout;
  #restMs = 0;

  constructor(
    private readonly response: ReplySink,
    private readonly save: () => void,
  ) {}

  get isHolding(): boolean {
    return !!this.#timer;
  }

  /** `leastMs` is how long it must be held in any case. */
  hold(chunk: Buffer, leastMs: number): void {
    this.#chunks.push(chunk);
    this.#timer ??= setTimeout(
      () => {
        const start = performance.now();
        this.save();
        this.#restMs = (performance.now() - start) * REST_PER_SAVING;
        this.release();
      },
      Math.max(this.#restMs, leastMs),
    );
  }

  /** For a reply that has been saved, but must wait for a parallel one. */
  holdUntilReleased(): void {
    clearTimeout(this.#timer);
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const chunk of this.#chunks.splice(0)) if (!this.response.destroyed) this.response.write(chunk);
  }
}
