import { LRUCache } from 'lru-cache';
import type { Json } from './json.js';
import { WeakCache } from './weak-cache.js';

const SHORTEST_KEPT = 128;
/** V8 hashes a longer string by its length alone, so a map would compare it with every other of that length. */
const LONGEST_HASHED = 16_383;
const MOST_OF_ONE_LENGTH = 16;

/** Remembers a result for each message, tool or long text, so that a conversation's history is worked on once. */
export class Memo<T extends NonNullable<unknown>> {
  readonly #objects = new WeakCache<object, T>();
  #texts?: LRUCache<string | number, { text: string; result: T }[]>;

  get(value: Json, compute: () => T): T {
    if (typeof value === 'string' && value.length >= SHORTEST_KEPT) return this.#ofText(value, compute);
    return typeof value === 'object' && value !== null ? this.#objects.get(value, compute) : compute();
  }

  #ofText(text: string, compute: () => T): T {
    const key = text.length > LONGEST_HASHED ? text.length : text;
    const known = this.#texts?.get(key) ?? [];
    for (const each of known) if (each.text === text) return each.result;
    const result = compute();
    this.#texts ??= new LRUCache({
      maxSize: 8 << 20,
      sizeCalculation: (all) => all.reduce((size, each) => size + each.text.length, 0),
    });
    const room = Math.min(MOST_OF_ONE_LENGTH, Math.floor(this.#texts.maxSize / text.length));
    if (room) this.#texts.set(key, [{ text, result }, ...known].slice(0, room));
    return result;
  }
}
