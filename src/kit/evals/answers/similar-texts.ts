import { addTo } from '../../../core/grouped.js';

/** How many items one text is compared with. Up to this number of items, that is all of them. */
const MOST_TRIED = 32;

function wordsOf(text: string): Set<string> {
  const words = new Set<string>();
  for (const [word] of text.toLowerCase().matchAll(/\p{sc=Han}|[\p{L}\p{N}]+/gu)) words.add(word);
  return words;
}

function likeness(a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return shared / (a.size + b.size - shared || 1);
}

/** The share of all their words that two texts have in common. */
export const sharedWords = (a: string, b: string): number => likeness(wordsOf(a), wordsOf(b));

interface Indexed<T> {
  item: T;
  words: Set<string>;
}

/** Finds texts in much the same words. It tries those that share the rarest words, so as not to try every pair. */
export class SimilarTexts<T extends { text: string }> {
  readonly #all: Indexed<T>[];
  readonly #byWord = new Map<string, Indexed<T>[]>();

  constructor(items: readonly T[]) {
    this.#all = items.map((item) => ({ item, words: wordsOf(item.text) }));
    for (const each of this.#all) for (const word of each.words) addTo(this.#byWord, word, each);
  }

  /**
   * The items that share `least` of all words with the text. Where too many have a word, those around `position`,
   * from 0 to 1, are tried: many equal texts then do not all find the same few.
   */
  alike(text: string, least: number, position: number): { item: T; score: number }[] {
    const words = wordsOf(text);
    return (this.#all.length > MOST_TRIED ? this.#likely(words, position) : this.#all)
      .map(({ item, words: own }) => ({ item, score: item.text === text ? 1 : likeness(own, words) }))
      .filter(({ score }) => score >= least);
  }

  #likely(words: Set<string>, position: number): Indexed<T>[] {
    const tried = new Set<Indexed<T>>();
    for (const list of [...words].map((word) => this.#byWord.get(word) ?? []).sort((a, b) => a.length - b.length)) {
      const room = MOST_TRIED - tried.size;
      const start = Math.round(position * Math.max(0, list.length - room));
      for (const each of list.slice(start, start + room)) tried.add(each);
    }
    return [...tried];
  }
}
