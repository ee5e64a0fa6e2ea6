import { digest } from '../../core/digest.js';
import { at, isItemList, isObject, type Json, type JsonObject, mapChildren } from '../../core/json.js';
import { Memo } from '../../core/memo.js';

/** Shorter values are easier to read in place than behind a reference. */
const SHORTEST_SHARED = 80;

const identities = new Memo<{ key: string; size: number }>();
const identity = (value: Json): { key: string; size: number } =>
  identities.get(value, () => {
    const text = JSON.stringify(value);
    return { key: digest(text), size: text.length };
  });
const isSame = (a: Json | undefined, b: Json | undefined): boolean =>
  a === b || (a !== undefined && b !== undefined && identity(a).key === identity(b).key);

const literal = (value: Json): Json =>
  isObject(value) && (Object.hasOwn(value, '$same') || Object.hasOwn(value, '$literal')) ? { $literal: value } : value;
const unliteral = (value: Json): Json => at(value, '$literal') ?? value;

/**
 * Writes request bodies so that each system prompt, tool and message is stored once. A value that an earlier
 * exchange has in the same field becomes `{"$same": ID}`, and a run of list items `{"$same": ID, "items": [FROM, TO]}`.
 */
export class BodyWriter {
  readonly #seen = new Map<string, { id: string; list: Json[]; index: number }>();

  write(id: string, body: Json): Json {
    if (!isObject(body)) return body;
    return mapChildren(body, (value, field) => {
      if (isItemList(value)) return this.#list(id, field, value);
      const { key, size } = identity(value);
      if (size < SHORTEST_SHARED) return literal(value);
      const earlier = this.#seen.get(`${field}:${key}`);
      if (earlier) return { $same: earlier.id };
      this.#seen.set(`${field}:${key}`, { id, list: [], index: 0 });
      return literal(value);
    });
  }

  #list(id: string, field: string, list: Json[]): Json[] {
    const written: Json[] = [];
    const starts: [string, number][] = [];
    for (let index = 0; index < list.length; ) {
      const item = list[index] as Json;
      const { key, size } = identity(item);
      const earlier = this.#seen.get(`${field} ${key}`);
      let length = 0;
      while (
        earlier &&
        index + length < list.length &&
        isSame(list[index + length], earlier.list[earlier.index + length])
      ) {
        length++;
      }
      const isShared = earlier && (length > 1 || size >= SHORTEST_SHARED);
      written.push(isShared ? { $same: earlier.id, items: [earlier.index, earlier.index + length] } : literal(item));
      starts.push([`${field} ${key}`, index]);
      index += isShared ? length : 1;
    }
    // Point later bodies at each item's first position in this, the newest, list: that gives the longest shared range.
    for (const [key, index] of starts.reverse()) this.#seen.set(key, { id, list, index });
    return written;
  }
}

/** Undoes `BodyWriter`. Shared values come back as the same objects. */
export class BodyReader {
  readonly #bodies = new Map<Json | undefined, JsonObject>();

  read(id: string, body: Json): Json {
    if (!isObject(body)) return body;
    const whole = mapChildren(body, (value, field) => {
      if (at(value, '$same') !== undefined) return this.#earlier(value, field);
      if (!isItemList(value)) return unliteral(value);
      const list: Json[] = [];
      for (const item of value) {
        if (at(item, '$same') === undefined) list.push(unliteral(item));
        else for (const shared of this.#range(item, field)) list.push(shared);
      }
      return list;
    });
    this.#bodies.set(id, whole as JsonObject);
    return whole;
  }

  #earlier(reference: Json, field: string): Json {
    const value = at(this.#bodies.get(at(reference, '$same')), field);
    if (value !== undefined) return value;
    throw new Error(`"${field}" refers to exchange ${JSON.stringify(at(reference, '$same'))}, which is not above it`);
  }

  #range(reference: Json, field: string): Json[] {
    const list = this.#earlier(reference, field);
    const [from, to] = [at(reference, 'items', 0), at(reference, 'items', 1)];
    const isRange = typeof from === 'number' && typeof to === 'number' && from >= 0 && from < to;
    if (Array.isArray(list) && isRange && to <= list.length) return list.slice(from, to);
    throw new Error(`"${field}" refers to items that exchange ${JSON.stringify(at(reference, '$same'))} does not have`);
  }
}
