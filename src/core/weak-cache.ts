/** Remembers a result for each object, for as long as that object lives. */
export class WeakCache<Key extends object, Result> {
  readonly #results = new WeakMap<Key, Result>();

  get(key: Key, compute: (key: Key) => Result): Result {
    const known = this.#results.get(key);
    if (known !== undefined) return known;
    const result = compute(key);
    this.#results.set(key, result);
    return result;
  }
}
