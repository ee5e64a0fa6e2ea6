const IDLE_MS = 500;
const LONGEST_WAIT_MS = 10_000;
/** Well under the 60 s after which a journal counts as abandoned. */
const LONG_QUIET_MS = 30_000;
/** So that a busy run does not leave all its writing for the exit. */
const MOST_CHANGES = 1000;
const FEW_FILES = 32;
const RETRY_MS = 2000;
const MOST_CREDIT = 16 << 20;
const CREDIT_PER_CHANGE = 16 << 10;

/**
 * Decides when the journal is compacted, that is, written into the cassette files. That rewrites each changed file, so
 * doing it after every turn would cost the square of a conversation's length. Each change therefore adds bytes to a
 * credit, and a compaction that costs more than the credit waits for a long pause.
 */
export class CompactionTimer {
  #timer?: NodeJS.Timeout;
  #oldestChange = 0;
  #changes = 0;
  #credit = MOST_CREDIT;

  /** `cost` returns how many unchanged bytes a compaction would rewrite. */
  constructor(
    private readonly cost: () => number,
    private readonly fileCount: () => number,
    private readonly compact: () => void,
  ) {}

  changed(): void {
    this.#credit = Math.min(MOST_CREDIT, this.#credit + CREDIT_PER_CHANGE);
    this.#oldestChange ||= Date.now();
    const isOverdue = Date.now() - this.#oldestChange > LONGEST_WAIT_MS;
    // So many changes in a few files mean that those are still growing, and would only be written again.
    if (++this.#changes === MOST_CHANGES && this.fileCount() <= FEW_FILES && this.cost()) this.#changes = 0;
    if (this.#changes === MOST_CHANGES) this.#after(0, () => this.#idle());
    else if (this.#changes < MOST_CHANGES && !isOverdue) this.#after(IDLE_MS, () => this.#idle());
  }

  failed(): void {
    if (!this.#oldestChange) this.#after(RETRY_MS, () => this.#idle());
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#oldestChange = this.#changes = 0;
  }

  #idle(): void {
    const cost = this.cost();
    this.#oldestChange = this.#changes = 0;
    if (cost > this.#credit) this.#after(LONG_QUIET_MS, this.compact);
    else {
      this.#credit -= cost;
      this.compact();
    }
  }

  #after(ms: number, act: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms).unref();
  }
}
