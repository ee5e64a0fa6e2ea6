const FIRST_WAIT_MS = 250;

/** Holds each call until those recorded before it have come, as threads that start together arrive in any order. */
export class EarlyCalls<Call> {
  readonly #held = new Set<Call>();
  /** The recordings whose calls were waited for and did not come. */
  readonly #skipped = new Set<string>();
  #timer?: NodeJS.Timeout;
  #waitMs = FIRST_WAIT_MS;

  /** `unusedBefore` gives the keys of the recordings that should be replayed ahead of a call. */
  constructor(
    private readonly unusedBefore: (call: Call) => string[],
    private readonly send: (call: Call) => void,
  ) {}

  add(call: Call): void {
    this.#held.add(call);
    this.#release();
  }

  /** Gives the calls that were still held. */
  clear(): Call[] {
    const held = [...this.#held];
    this.#held.clear();
    clearTimeout(this.#timer);
    return held;
  }

  #awaitedBy(call: Call): string[] {
    return this.unusedBefore(call).filter((key) => !this.#skipped.has(key));
  }

  #release(): void {
    const nextDue = (): Call | undefined => [...this.#held].find((call) => !this.#awaitedBy(call).length);
    for (let due = nextDue(); due; due = nextDue()) {
      this.#held.delete(due);
      clearTimeout(this.#timer);
      this.#timer = undefined;
      this.send(due);
    }
    if (this.#held.size) this.#timer ??= setTimeout(() => this.#skipAhead(), this.#waitMs);
  }

  /** Each wait in vain halves the next, so a test that leaves out many calls is not slow. */
  #skipAhead(): void {
    const [fewest = []] = [...this.#held].map((call) => this.#awaitedBy(call)).sort((a, b) => a.length - b.length);
    for (const key of fewest) this.#skipped.add(key);
    this.#waitMs /= 2;
    this.#timer = undefined;
    this.#release();
  }
}
