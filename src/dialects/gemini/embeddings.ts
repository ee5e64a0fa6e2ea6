import { listAt, textAt } from '../../core/json.js';
import { textOf } from '../content.js';
import { tokensOf } from '../scripting/draft.js';
import { type EmbeddingsWriter, sizeOf } from '../scripting/embeddings.js';
import { fieldAt } from './reply.js';

const googleSize = (model: string): number => sizeOf(model, { gemini: 3072 }, 768);

const geminiValues: EmbeddingsWriter = (body, embed, model) => ({
  values: embed(
    listAt(body, 'content', 'parts').map(textOf).join(' '),
    fieldAt(body, 'outputDimensionality') ?? fieldAt(body, 'embedContentConfig', 'outputDimensionality'),
    googleSize(model),
  ),
});

const vertex: EmbeddingsWriter = (body, embed, model) => ({
  predictions: listAt(body, 'instances').map((instance) => {
    const text = textAt(instance, 'content') ?? '';
    const values = embed(text, fieldAt(body, 'parameters', 'outputDimensionality'), googleSize(model));
    return { embeddings: { statistics: { truncated: false, token_count: tokensOf(text) }, values } };
  }),
});

export const embeddings: [RegExp, EmbeddingsWriter][] = [
  [/:embedContent$/, (...given) => ({ embedding: geminiValues(...given) })],
  [
    /:batchEmbedContents$/,
    (body, ...rest) => ({ embeddings: listAt(body, 'requests').map((each) => geminiValues(each, ...rest)) }),
  ],
  [/embedding[^/]*:predict$/, vertex],
];
