import type { Json } from '../../core/json.js';
import { textOf } from '../content.js';

/** `asked` is the size in the request, `usual` the size that the model has otherwise. */
export type VectorMaker = (text: string, asked: Json | undefined, usual: number) => number[];
/** Gives the body of the reply to a request for embeddings. */
export type EmbeddingsWriter = (body: Json, embed: VectorMaker, model: string, route: string) => object;

/** An input may be given as token ids, such as `[9906, 1917]`. Each id then counts as a word. */
export function textsOf(input: Json | undefined): string[] {
  const list = Array.isArray(input) && typeof input[0] !== 'number' ? input : [input ?? ''];
  return list.map((each) => (Array.isArray(each) ? each.join(' ') : textOf(each)));
}

/** The size of a model's vectors, by a word in its name. */
export const sizeOf = (model: string, sizes: Record<string, number>, otherwise: number): number =>
  Object.entries(sizes).find(([word]) => model.includes(word))?.[1] ?? otherwise;

export const base64Of = (vector: number[]): string => Buffer.from(Float32Array.from(vector).buffer).toString('base64');
