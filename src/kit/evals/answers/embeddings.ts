import { RepriseError } from '../../../core/error.js';
import { listAt, numberAt } from '../../../core/json.js';
import type { Post } from '../../../core/post.js';
import { ROUTES } from '../../../upstream/routes.js';
import { routedModel } from './routed-model.js';

/** One vector for each text, in order. */
export type EmbedTexts = (texts: string[]) => Promise<number[][]>;

const BATCH = 32;

/** Embeds with `ROUTE:MODEL`. A request depends only on its own texts, so it replays in any order. */
export function embedder(post: Post, target: string): EmbedTexts {
  const named = routedModel(target);
  if (!named)
    throw new RepriseError('bad_usage', `"${target}" is not ROUTE:MODEL, as in openai:text-embedding-3-small.`);
  const { route, model } = named;
  const path = ROUTES.get(route)?.embeddingsPath ?? '/v1/embeddings';
  return async (texts) => {
    const vectors: number[][] = [];
    for (let start = 0; start < texts.length; start += BATCH) {
      const input = texts.slice(start, start + BATCH);
      const data = listAt(await post(route, path, { model, input }), 'data');
      const byIndex = new Map(data.map((item, place) => [numberAt(item, 'index') ?? place, listAt(item, 'embedding')]));
      for (const index of input.keys()) {
        const vector = byIndex.get(index) ?? [];
        const usable = vector.every((value) => typeof value === 'number') && vector.some((value) => value !== 0);
        if (!usable || vector.length !== (vectors[0] ?? vector).length)
          throw new RepriseError(
            'upstream_failed',
            `${target} gave no usable embedding for text ${index + 1} of ${input.length}. Is it an embedding model?`,
          );
        vectors.push(vector as number[]);
      }
    }
    return vectors;
  };
}

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);

export const cosine = (a: number[], b: number[]): number => Math.min(1, dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)));
