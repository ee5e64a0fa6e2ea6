import { LRUCache } from 'lru-cache';
import type { Json } from './json.js';

const SHORTEST_KEPT = 128;

/** Remembers a result for each message, tool or long text, so that a conversation's history is worked on once. */
export class Memo<T extends NonNullable<unknown>> {
  readonly #objects = new WeakMap<object, T>();
  #texts?: LRUCache<string, T>;

  get(value: Json, compute: () => T): T {
    const isText = typeof value === 'string' && value.length >= SHORTEST_KEPT;
    if (!isText && (typeof value !== 'object' || value === null)) return compute();
    let result = isText ? this.#texts?.get(value) : this.#objects.get(value as object);
    if (result !== undefined) return result;
    result = compute();
    if (isText) {
      this.#texts ??= new LRUCache({ maxSize: 8 << 20, sizeCalculation: (_, text) => text.length });
      this.#texts.set(value, result);
    } else this.#objects.set(value as object, result);
    return result;
  }
}
