import { at, listAt, numberAt, textAt } from '../../core/json.js';
import { tokensOf } from '../scripting/draft.js';
import { type EmbeddingsWriter, sizeOf } from '../scripting/embeddings.js';

const titan: EmbeddingsWriter = (body, embed, model) => {
  const text = textAt(body, 'inputText') ?? textAt(body, 'inputImage') ?? '';
  const asked = at(body, 'dimensions') ?? numberAt(body, 'embeddingConfig', 'outputEmbeddingLength');
  const embedding = embed(text, asked, sizeOf(model, { v2: 1024, image: 1024 }, 1536));
  const binary = listAt(body, 'embeddingTypes').includes('binary') ? embedding.map((value) => +(value > 0)) : undefined;
  return {
    embedding,
    embeddingsByType: model.includes('v2') ? { binary, float: embedding } : undefined,
    inputTextTokenCount: tokensOf(text),
  };
};

export const embeddings: [RegExp, EmbeddingsWriter][] = [[/\/model\/.*titan-embed.*\/invoke$/, titan]];
