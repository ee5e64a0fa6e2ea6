import { disjoint, endsWord, type Span, startsWord, wordOccurrences } from './edit.js';

/** Up to this many words, searching for each is faster than checking every position of a text. */
const FEW = 16;

/** A growing set of strings, which can all be found as whole words in one pass over a text. */
export class Words {
  /** In the order in which they were added. */
  readonly list: string[] = [];
  readonly #all = new Set<string>();
  /** The lengths of the words, by the code of their first character. */
  readonly #lengths = new Map<number, Set<number>>();

  constructor(words: Iterable<string> = []) {
    for (const word of words) this.add(word);
  }

  get size(): number {
    return this.list.length;
  }

  has(word: string): boolean {
    return this.#all.has(word);
  }

  add(word: string): void {
    if (!word || this.#all.has(word)) return;
    this.#all.add(word);
    this.list.push(word);
    const first = word.charCodeAt(0);
    this.#lengths.set(first, (this.#lengths.get(first) ?? new Set<number>()).add(word.length));
  }

  /** In order. Of two that overlap, the earlier or else the longer one counts. */
  find(text: string): Span[] {
    if (this.size <= FEW) return disjoint(this.list.flatMap((word) => wordOccurrences(text, word)));
    const spans: Span[] = [];
    for (let start = 0; start < text.length; start++) {
      for (const length of this.#lengths.get(text.charCodeAt(start)) ?? []) {
        const end = start + length;
        const isWord = end <= text.length && endsWord(text, end) && this.#all.has(text.slice(start, end));
        if (isWord && startsWord(text, start)) spans.push({ start, end });
      }
    }
    return disjoint(spans);
  }
}
