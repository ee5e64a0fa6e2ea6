import type { Post } from '../../../core/post.js';
import { clip, oneLine } from '../../../core/text.js';
import { cosine, embedder } from './embeddings.js';
import { changedFact } from './facts/index.js';
import { judge } from './judge.js';
import { writtenSubject } from './judge-subject.js';
import { builtInRubric } from './rubrics.js';

export const DEFAULT_THRESHOLD = 0.85;

interface Likeness {
  /** Absent with no embedding model. */
  similarity?: number;
  /** Absent if the texts mean the same. */
  difference?: { kind: 'fact' | 'meaning'; summary: string };
}

export type CompareMeaning = (before: string, after: string) => Promise<Likeness>;

export interface MeaningSettings {
  embeddings?: string;
  threshold?: number;
  /** Decides every pair in other words, in place of the threshold and the fact check. */
  judge?: string;
}

/** Nothing, if there is neither a judge nor an embedding model. */
export function meaningComparer(post: Post, settings: MeaningSettings): CompareMeaning | undefined {
  if (!settings.embeddings && !settings.judge) return undefined;
  const embed = settings.embeddings ? embedder(post, settings.embeddings) : undefined;
  const threshold = settings.threshold ?? DEFAULT_THRESHOLD;
  return async (before, after) => {
    const [a, b] = (await embed?.([before, after])) ?? [];
    const similarity = a && b && cosine(a, b);
    const fact = changedFact(before, after);
    // A judge can overlook one digit, and these are compared exactly.
    if (settings.judge && fact?.kind !== 'number' && fact?.kind !== 'code') {
      const subject = writtenSubject({ reference: before, answer: after });
      const { equivalence } = (await judge(post, settings.judge, builtInRubric('equivalence'), subject)).scores;
      if (equivalence?.score === 5) return { similarity };
      return {
        similarity,
        difference: { kind: 'fact', summary: `the judge says: ${clip(oneLine(equivalence?.reason ?? ''), 200)}` },
      };
    }
    const isClose = similarity === undefined || similarity >= threshold;
    if (fact && (fact.isCertain || isClose)) return { similarity, difference: { kind: 'fact', summary: fact.summary } };
    if (isClose) return { similarity };
    const summary = `the similarity is ${(Math.floor(similarity * 100) / 100).toFixed(2)}, under ${threshold}`;
    return { similarity, difference: { kind: 'meaning', summary } };
  };
}
