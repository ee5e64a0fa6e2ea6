import type { Post } from '../../../core/post.js';
import { clip, oneLine } from '../../../core/text.js';
import { cosine, embedder } from './embeddings.js';
import { changedFact } from './facts/index.js';
import { judge } from './judge.js';
import { writtenSubject } from './judge-subject.js';
import { builtInRubric } from './rubrics.js';

export const DEFAULT_THRESHOLD = 0.85;
/** Below this cosine, two texts are not worth a judge's call. */
export const UNRELATED = 0.5;

interface Likeness {
  similarity: number;
  /** Absent if the texts mean the same. */
  difference?: { kind: 'fact' | 'meaning'; summary: string };
}

export type CompareMeaning = (before: string, after: string) => Promise<Likeness>;

export interface MeaningSettings {
  embeddings?: string;
  threshold?: number;
  /** Settles the pairs that the cosine or the fact check only doubts. */
  judge?: string;
}

/** Nothing, if there is no embedding model. */
export function meaningComparer(post: Post, settings: MeaningSettings): CompareMeaning | undefined {
  if (!settings.embeddings) return undefined;
  const embed = embedder(post, settings.embeddings);
  const threshold = settings.threshold ?? DEFAULT_THRESHOLD;
  return async (before, after) => {
    const [a = [], b = []] = await embed([before, after]);
    const similarity = cosine(a, b);
    const isClose = similarity >= threshold;
    const arbiter = similarity >= UNRELATED && settings.judge;
    const fact = isClose || arbiter ? changedFact(before, after) : undefined;
    if (isClose && !fact) return { similarity };
    if (arbiter && !fact?.isCertain) {
      const subject = writtenSubject({ reference: before, answer: after });
      const { equivalence } = (await judge(post, arbiter, builtInRubric('equivalence'), subject)).scores;
      if (equivalence?.score === 5) return { similarity };
      return {
        similarity,
        difference: { kind: 'fact', summary: `the judge says: ${clip(oneLine(equivalence?.reason ?? ''), 200)}` },
      };
    }
    if (fact) return { similarity, difference: { kind: 'fact', summary: fact.summary } };
    const summary = `the similarity is ${(Math.floor(similarity * 100) / 100).toFixed(2)}, under ${threshold}`;
    return { similarity, difference: { kind: 'meaning', summary } };
  };
}
