import { isUtf8 } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { sampleOf } from '../core/digest.js';
import { RepriseError } from '../core/error.js';
import type { Json, JsonObject } from '../core/json.js';
import { cacheBytes } from '../core/memory.js';
import { markLength } from '../core/text.js';
import { parseExactly } from './json-number.js';

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = Buffer.from('"\\,:[]{}');
const SHORTEST_KEPT = 32;
const CACHE_BYTES = cacheBytes(32 << 20);
/** About what a part takes in memory beyond its text, with what later stages note on it. */
const PART_BYTES = 1500;
/** A longer part is looked up by a sample of its bytes. Of two with one sample, the cache keeps the later. */
const LONGEST_OWN_KEY = 1024;

interface CachedPart {
  key: string;
  /** How many bytes the cache had taken in when it was last told that this part is in use. */
  touchedAt: number;
  /** Zero once the part has left the cache. */
  length: number;
  /** Only for a part that is not its own key. */
  bytes?: Buffer;
  value: Json;
  /** The part that came after this one last time. */
  next?: CachedPart;
}

function isAt({ key, length, bytes: own }: CachedPart, bytes: Buffer, start: number): boolean {
  const end = start + length;
  if (!length || end > bytes.length) return false;
  return own ? !own.compare(bytes, start, end) : bytes.toString('latin1', start, end) === key;
}

/** Another part may still point to this one, and the cache alone decides what stays in memory. */
function empty(part: CachedPart): void {
  Object.assign(part, { key: '', length: 0, bytes: undefined, value: null, next: undefined });
}

/** Most strings are short keys and names. In a long one, the native search is far quicker than a loop. */
function closingQuote(bytes: Buffer, from: number): number {
  let at = from;
  for (const near = Math.min(from + 32, bytes.length); at < near; at++) {
    if (bytes[at] === QUOTE) return at;
    if (bytes[at] === BACKSLASH) at++;
  }
  for (at = bytes.indexOf(QUOTE as number, at); at >= 0; at = bytes.indexOf(QUOTE as number, at + 1)) {
    let slashes = 0;
    while (bytes[at - slashes - 1] === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return at;
  }
  return bytes.length;
}

/**
 * Parses request bodies. An agent sends its whole history again on every turn, so each top-level value and each
 * item of a top-level list is parsed once and afterwards recognised by its bytes. Such parts keep their identity
 * from request to request, which lets later stages remember their own results. They must never be changed.
 */
export class JsonBodyParser {
  readonly #parts = new LRUCache<string, CachedPart>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ length }) => length + PART_BYTES,
    dispose: empty,
  });
  readonly #first: Pick<CachedPart, 'next'> = {};
  #previous = this.#first;
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  #takenIn = 0;
  #hasLongNumber = false;

  constructor(private readonly maxDepth: number) {}

  /** Undefined if the bytes are not JSON. */
  parse(bytes: Buffer): Json | undefined {
    this.#bytes = bytes;
    this.#at = markLength(bytes);
    this.#previous = this.#first;
    try {
      const value = this.#peek() === OPEN ? this.#object() : this.#part(0);
      return this.#peek() === undefined ? value : undefined;
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  #peek(): number | undefined {
    let byte = this.#bytes[this.#at];
    while (byte === 32 || byte === 10 || byte === 13 || byte === 9) byte = this.#bytes[++this.#at];
    return byte;
  }

  #eat(byte: number | undefined): boolean {
    if (this.#peek() !== byte) return false;
    this.#at++;
    return true;
  }

  #expect(byte: number | undefined): void {
    if (!this.#eat(byte)) throw new SyntaxError();
  }

  #object(): JsonObject {
    const entries: [string, Json][] = [];
    this.#expect(OPEN);
    if (this.#eat(CLOSE)) return {};
    do {
      const key = this.#part(1);
      if (typeof key !== 'string') throw new SyntaxError();
      this.#expect(COLON);
      entries.push([key, this.#itemList() ?? this.#part(1)]);
    } while (this.#eat(COMMA));
    this.#expect(CLOSE);
    return Object.fromEntries(entries);
  }

  #itemList(): Json[] | undefined {
    const start = this.#at;
    if (!this.#eat(OPEN_LIST) || (this.#peek() !== OPEN && this.#peek() !== QUOTE)) {
      this.#at = start;
      return undefined;
    }
    const items: Json[] = [];
    do items.push(this.#part(2));
    while (this.#eat(COMMA));
    this.#expect(CLOSE_LIST);
    return items;
  }

  #part(depth: number): Json {
    const first = this.#peek();
    const bytes = this.#bytes;
    const start = this.#at;
    let part = this.#previous.next;
    // A string, list or object ends by itself, so equal leading bytes mean an equal value.
    if (part && isAt(part, bytes, start)) {
      this.#at += part.length;
      // Or else the parts that are used most would be the first to leave the cache.
      if (this.#takenIn - part.touchedAt > CACHE_BYTES / 2) {
        this.#parts.get(part.key);
        part.touchedAt = this.#takenIn;
      }
    } else {
      this.#skip(depth);
      const length = this.#at - start;
      const isKept =
        length >= SHORTEST_KEPT &&
        length <= CACHE_BYTES / 2 &&
        (first === OPEN || first === QUOTE || first === OPEN_LIST);
      const source = bytes.subarray(start, this.#at);
      if (!isKept) return this.#decode(source);
      const isLong = length > LONGEST_OWN_KEY;
      const key = isLong ? sampleOf(source) : source.toString('latin1');
      part = this.#parts.get(key);
      if (!part || !isAt(part, bytes, start)) {
        const value = this.#decode(source);
        // One that takes another's place pushes nothing else out.
        if (!part) this.#takenIn += length + PART_BYTES;
        const copy = isLong ? Buffer.allocUnsafeSlow(length) : undefined;
        copy?.set(source);
        part = { key, touchedAt: this.#takenIn, length, bytes: copy, value, next: part?.next };
        this.#parts.set(key, part);
      }
      this.#previous.next = part;
    }
    this.#previous = part;
    return part.value;
  }

  #decode(source: Buffer): Json {
    const text = source.toString();
    if (text.includes('\ufffd') && !isUtf8(source)) throw new SyntaxError();
    return this.#hasLongNumber ? parseExactly(text) : JSON.parse(text);
  }

  /** Moves past one value, without checking its syntax. */
  #skip(outer: number): void {
    const bytes = this.#bytes;
    let at = this.#at;
    let depth = 0;
    let digits = 0;
    this.#hasLongNumber = false;
    for (; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      if (byte === QUOTE) {
        at = closingQuote(bytes, at + 1);
      } else if (byte === OPEN || byte === OPEN_LIST) {
        if (outer + ++depth > this.maxDepth) {
          const advice = 'Flatten it, or raise --max-depth.';
          throw new RepriseError('body_too_deep', `The JSON body is nested more than ${this.maxDepth} deep. ${advice}`);
        }
      } else if (byte === CLOSE || byte === CLOSE_LIST) {
        if (depth-- === 0) break;
      } else if (depth === 0 && (byte === COMMA || byte === COLON)) {
        break;
      } else {
        if (digits && (byte | 32) === 101) this.#hasLongNumber = true;
        digits = byte >= 46 && byte <= 57 ? digits + 1 : 0;
        if (digits > 15) this.#hasLongNumber = true;
        continue;
      }
      if (depth === 0) {
        at++;
        break;
      }
    }
    this.#at = Math.min(at, bytes.length);
  }
}
