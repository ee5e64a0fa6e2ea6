/** Where in a list the first of the least used stands. All are used `uses` times or more, and those before it more. */
interface Turn {
  uses: number;
  index: number;
}

/** Finds whose turn it is in lists that only grow, without going over those that have had theirs. */
export class Rotation<T> {
  #turns = new WeakMap<readonly T[], Turn & { length: number; passed?: T }>();

  constructor(private readonly usesOf: (item: T) => number) {}

  /** Visits the items from the one whose turn it is, until `visit` returns true. None has fewer than `fewest` uses. */
  walk(items: readonly T[], startsOver: boolean, visit: (item: T, at: number, fewest: number) => boolean): void {
    const { index, uses } = this.#next(items, startsOver);
    for (let step = 0; step < items.length - (startsOver ? 0 : index); step++) {
      const at = (index + step) % items.length;
      if (visit(items[at] as T, at, uses)) return;
    }
  }

  /** Without `startsOver`, only the unused have a turn, and the index may be the list's length. */
  #next(items: readonly T[], startsOver: boolean): Turn {
    if (items.length < 2) return { uses: 0, index: 0 };
    let turn = this.#turns.get(items);
    // A new item may stand among those that have had their turn.
    if (!turn || (turn.length !== items.length && (turn.uses || turn.passed !== items[turn.index - 1])))
      turn = { uses: 0, index: 0, length: 0 };
    turn.length = items.length;
    this.#turns.set(items, turn);
    if (turn.uses && !startsOver) return { uses: 0, index: items.length };
    for (;;) {
      while (turn.index < items.length && this.usesOf(items[turn.index] as T) > turn.uses) turn.index++;
      turn.passed = items[turn.index - 1];
      if (turn.index < items.length || !startsOver) return turn;
      turn.uses = items.reduce((least, item) => Math.min(least, this.usesOf(item)), Number.POSITIVE_INFINITY);
      turn.index = 0;
    }
  }

  /** For when a use is given back. */
  reset(): void {
    this.#turns = new WeakMap();
  }
}
