import { LRUCache } from 'lru-cache';
import type { Json } from './json.js';

const SHORTEST_KEPT = 128;
/** V8 hashes a longer string by its length alone, so a map would compare it with every other of that length. */
const LONGEST_HASHED = 16_383;
const MOST_OF_ONE_LENGTH = 16;

/** For each object. Memos come and go with credentials, and their notes must not pile up. */
const MOST_NOTES = 8;

/** A subclass of this adds its fields to the given object, not to a new one. */
class Existing {
  constructor(value: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is the purpose
    return value;
  }
}

/**
 * Notes kept in a private field of the object itself, which no copy, comparison or JSON text can see. With thousands
 * of messages in memory, a `WeakMap` is much slower to read and to collect.
 */
class Notes extends Existing {
  /** A memo's number, then its result, and so on. */
  readonly #list: unknown[] = [];

  static on(value: object): unknown[] {
    return (#list in value ? value : new Notes(value)).#list;
  }
}

let memos = 0;

/** Remembers a result for each message, tool or long text, so that a conversation's history is worked on once. */
export class Memo<T extends NonNullable<unknown>> {
  readonly #id = ++memos;
  #texts?: LRUCache<string | number, { text: string; result: T }[]>;

  get(value: Json, compute: () => T): T {
    if (typeof value === 'string' && value.length >= SHORTEST_KEPT) return this.#ofText(value, compute);
    if (typeof value !== 'object' || value === null) return compute();
    const notes = Notes.on(value);
    for (let at = 0; at < notes.length; at += 2) if (notes[at] === this.#id) return notes[at + 1] as T;
    const result = compute();
    if (notes.push(this.#id, result) > 2 * MOST_NOTES) notes.splice(0, 2);
    return result;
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
