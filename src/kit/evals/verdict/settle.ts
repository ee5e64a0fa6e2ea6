import type { ModelComparison, Question } from './comparison.js';
import type { Pair } from './pair.js';

export const MOST_FURTHER_PAIRS = 200;

/**
 * Asks both models again where only the candidate deviated, until that is clearly chance or clearly not.
 * `ask` gives undefined if no more may be sent.
 */
export async function settle<Q extends Question>(
  comparison: ModelComparison<Q>,
  atOnce: number,
  ask: (question: Q) => Promise<Pair | undefined>,
): Promise<void> {
  while (comparison.furtherPairs < MOST_FURTHER_PAIRS) {
    const questions = comparison.doubtful().slice(0, Math.min(atOnce, MOST_FURTHER_PAIRS - comparison.furtherPairs));
    const pairs = await Promise.all(questions.map(ask));
    for (const [index, pair] of pairs.entries()) if (pair) comparison.add(questions[index] as Q, pair, true);
    comparison.isCutShort = pairs.includes(undefined);
    if (!pairs.length || comparison.isCutShort) return;
  }
}
