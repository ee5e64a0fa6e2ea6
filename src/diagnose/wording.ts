import { addTo } from '../core/grouped.js';
import { WeakCache } from '../core/weak-cache.js';
import type { Piece } from '../match/fingerprint.js';

/** Of a long piece, only this many characters at each end are compared. */
const SAMPLE = 1000;

const vocabularies = new WeakCache<Piece, Int32Array>();
const wordsOf = (piece: Piece): Int32Array => vocabularies.get(piece, readWords);

/** The distinct words of a piece, as sorted hashes. */
function readWords(piece: Piece): Int32Array {
  const all = JSON.stringify(piece.value);
  const text = all.length > 2 * SAMPLE ? all.slice(0, SAMPLE) + all.slice(-SAMPLE) : all;
  const hashes = new Set<number>();
  // Chinese and Japanese have no spaces, so there each character counts.
  for (const word of text.toLowerCase().match(/[\w\u00c0-\u1fff]+|[\u2e80-\uffff]/g) ?? []) {
    let hash = 0;
    for (let index = 0; index < word.length; index++) hash = (Math.imul(hash, 131) + word.charCodeAt(index)) | 0;
    hashes.add(hash);
  }
  return Int32Array.from(hashes).sort();
}

const isEqual = (a: Piece, b: Piece): boolean => a === b || (a.shape === b.shape && a.filling === b.filling);

/** From 0 to 1: the share of their words that two pieces have in common. */
export function likeness(a: Piece, b: Piece): number {
  if (isEqual(a, b)) return 1;
  const [xs, ys] = [wordsOf(a), wordsOf(b)];
  let shared = 0;
  for (let i = 0, j = 0; i < xs.length && j < ys.length; ) {
    const gap = (xs[i] as number) - (ys[j] as number);
    if (!gap) shared++;
    if (gap <= 0) i++;
    if (gap >= 0) j++;
  }
  return (2 * shared) / (xs.length + ys.length + 1);
}

/** Finds, among many items, those that share the rarest words with some pieces. */
export class WordIndex<T> {
  readonly #places = new Map<number, number[]>();

  constructor(
    private readonly items: readonly T[],
    piecesOf: (item: T) => Piece[],
  ) {
    for (const [place, item] of items.entries()) {
      for (const piece of piecesOf(item)) for (const word of wordsOf(piece)) addTo(this.#places, word, place);
    }
  }

  /** At least one and at most `most`, in their order. */
  shortlist(pieces: Piece[], most: number): T[] {
    const words = new Set(pieces.flatMap((piece) => [...wordsOf(piece)]));
    const lists = [...words].map((word) => this.#places.get(word) ?? []).sort((a, b) => a.length - b.length);
    const chosen = new Set<number>();
    for (const list of lists) for (const place of list.slice(0, most - chosen.size)) chosen.add(place);
    return (chosen.size ? [...chosen] : [0]).sort((a, b) => a - b).map((place) => this.items[place] as T);
  }
}
