import { LRUCache } from 'lru-cache';
import { detached } from '../core/text.js';
import { findKnown, type Known, known, tailOf, withRoom } from './known.js';
import { type Found, longRuns, SHORTEST_SECRET } from './shapes.js';

/** A text is sampled at every `STRIDE`th character, so a value is filed under that many grams in a row. */
const STRIDE = 5;
const GRAM = SHORTEST_SECRET - STRIDE + 1;
/** No encoder escapes these. */
const PLAIN_STRETCH = new RegExp(`[\\w-]{${SHORTEST_SECRET},}`, 'g');
/** About what a value takes in memory beyond its text. */
const VALUE_BYTES = 400;
const MOST_RECENT = 8;
/** How many times longer escapes may make a value. */
const MOST_STRETCHED = 4;

interface Value {
  secret: string;
  grams: string[];
  known?: Known;
}

/** Secrets that have been seen with a label. Finding them without one takes no longer when there are thousands. */
export class Learned {
  /** How many have been added, ever. */
  count = 0;
  #values?: LRUCache<string, Value>;
  readonly #byGram = new Map<string, Value>();
  /** Those that no gram tells apart, each of which needs a search of its own. */
  #loose: Known[] = [];
  #recentTails: string[] = [];

  static of(secrets: Iterable<string>): Learned {
    const learned = new Learned();
    for (const secret of secrets) learned.add(secret);
    return learned;
  }

  has(secret: string): boolean {
    return !!this.#values?.get(secret);
  }

  add(slice: string): void {
    if (this.has(slice)) return;
    const secret = detached(slice);
    const value = { secret, grams: this.#freeGrams(secret) };
    this.#values ??= new LRUCache({
      maxSize: 8 << 20,
      sizeCalculation: (each) => each.secret.length + VALUE_BYTES,
      dispose: ({ grams }) => {
        for (const gram of grams) this.#byGram.delete(gram);
      },
    });
    this.#values.set(secret, value);
    for (const gram of value.grams) this.#byGram.set(gram, value);
    if (!value.grams.length) this.#loose = [...withRoom(this.#loose), known(secret)];
    this.#recentTails = [tailOf(secret), ...this.#recentTails.slice(0, MOST_RECENT - 1)];
    this.count++;
  }

  /** False if the texts hold none of the values that were added after the first `since`. */
  mayBeIn(texts: string[], since: number): boolean {
    const added = this.count - since;
    if (added > MOST_RECENT) return texts.some((text) => this.find(text).length);
    return this.#recentTails.some((tail, age) => age < added && texts.some((text) => text.includes(tail)));
  }

  find(text: string): Found[] {
    if (!this.count) return [];
    const found: Found[] = [];
    for (const each of this.#loose) findKnown(text, text, each, found);
    const searched = new Map<Value, number>();
    for (const { start, end } of longRuns(text, SHORTEST_SECRET).spans) {
      for (let at = start; at + GRAM <= end; at += STRIDE) {
        const gram = text.slice(at, at + GRAM);
        const value = this.#byGram.get(gram);
        if (!value || at < (searched.get(value) ?? 0)) continue;
        const { secret } = value;
        const from = at - secret.indexOf(gram);
        if (from >= 0 && text.startsWith(secret, from))
          found.push({ start: from, end: from + secret.length, kind: 'token', secret });
        else searched.set(value, findEscaped(text, at, value, found));
      }
    }
    return found.map((span) => ({ ...span, kind: 'token' }));
  }

  #freeGrams(secret: string): string[] {
    for (const stretch of secret.match(PLAIN_STRETCH) ?? []) {
      const grams: string[] = [];
      // From the end, as keys of one kind begin alike.
      for (let at = stretch.length - GRAM; at >= 0; at--) {
        const gram = stretch.slice(at, at + GRAM);
        if (this.#byGram.has(gram)) grams.length = 0;
        else if (grams.push(gram) === STRIDE) return grams;
      }
    }
    return [];
  }
}

/** Looks for a value in any spelling around `at`, and says up to where a gram needs no new look. */
function findEscaped(text: string, at: number, value: Value, found: Found[]): number {
  const reach = value.secret.length * MOST_STRETCHED;
  const from = Math.max(0, at - reach);
  const near = text.slice(from, at + 2 * reach);
  const spans: Found[] = [];
  value.known ??= known(value.secret);
  findKnown(near, near, value.known, spans);
  for (const span of spans) found.push({ ...span, start: from + span.start, end: from + span.end });
  return at + reach;
}
