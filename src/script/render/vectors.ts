import { hash } from 'node:crypto';

/** A word, or one character of a script that is written without spaces. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}])+/gu;

/**
 * A unit vector: the sum of one fixed direction for each word, so the cosine of two texts grows with their shared
 * words. A direction is ±1 in every dimension, which keeps unrelated words apart even with few dimensions.
 */
export function vectorOf(text: string, dimensions: number): Float32Array {
  const counts = new Map<string, number>();
  for (const word of text.normalize('NFKC').toLowerCase().match(WORD) ?? [text]) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const sum = new Float32Array(dimensions);
  for (const [word, count] of counts) {
    const weight = 1 + Math.log(count);
    for (let start = 0; start < dimensions; start += 512) {
      const bits = hash('sha512', `${start} ${word}`, 'buffer');
      for (let bit = 0; bit < 512 && start + bit < dimensions; bit++) {
        (sum[start + bit] as number) += ((bits[bit >> 3] as number) >> (bit & 7)) & 1 ? weight : -weight;
      }
    }
  }
  // In very few dimensions the words can cancel out.
  const length = Math.sqrt(sum.reduce((total, value) => total + value * value, 0));
  return length ? sum.map((value) => value / length) : sum.fill(1, 0, 1);
}
