/** Shorter values are easier to read in place than behind a reference. */
export const SHORTEST_SHARED = 80;

/** The items from `from` up to `to` of the list that `owner` has. */
export interface Range<Owner> {
  owner: Owner;
  from: number;
  to: number;
}

/** What tells an item from others, and how long it is when written. */
export interface Identity {
  key: string;
  size: number;
}

/** Finds the runs of a list's items that an earlier list has too: messages, tools, or the lines of a text. */
export class EarlierLists<Owner> {
  readonly #places = new Map<string, { owner: Owner; keys: string[]; index: number }>();

  /** Each run that is worth a reference, and the index of each other item. */
  runsIn(items: readonly Identity[]): (Range<Owner> | number)[] {
    const runs: (Range<Owner> | number)[] = [];
    for (let index = 0; index < items.length; ) {
      const earlier = this.#places.get((items[index] as Identity).key);
      let [length, size] = [0, 0];
      for (let item = items[index]; earlier && item && item.key === earlier.keys[earlier.index + length]; ) {
        size += item.size;
        item = items[index + ++length];
      }
      const isShared = earlier && size >= SHORTEST_SHARED;
      runs.push(isShared ? { owner: earlier.owner, from: earlier.index, to: earlier.index + length } : index);
      index += isShared ? length : 1;
    }
    return runs;
  }

  /** Points later lists at each item's first position in this, the newest, one: that gives the longest runs. */
  add(owner: Owner, items: readonly Identity[], runs: readonly (Range<Owner> | number)[]): void {
    const keys = items.map(({ key }) => key);
    // A list that is all one earlier run adds nothing, and references to the older one change less in a diff.
    if (runs.length === 1 && typeof runs[0] !== 'number') return;
    for (let index = keys.length - 1; index >= 0; index--)
      this.#places.set(keys[index] as string, { owner, keys, index });
  }
}

/** The items that a reference such as `"items": [0, 2]` names, or undefined if the list does not have them. */
export function itemsAt<T>(list: readonly T[], range: unknown): T[] | undefined {
  const [from, to] = Array.isArray(range) ? range : [];
  return Number.isInteger(from) && from >= 0 && from < to && to <= list.length ? list.slice(from, to) : undefined;
}
