import { shortHash } from '../../core/digest.js';
import { at } from '../../core/json.js';
import { tokensOf } from '../scripting/draft.js';
import { base64Of, type EmbeddingsWriter, sizeOf, textsOf } from '../scripting/embeddings.js';

const openai: EmbeddingsWriter = (body, embed, model, route) => {
  const texts = textsOf(at(body, 'input'));
  const usual = sizeOf(model, { '3-large': 3072, mistral: 1024 }, 1536);
  const data = texts.map((text, index) => {
    const vector = embed(text, at(body, 'dimensions') ?? at(body, 'output_dimension'), usual);
    return {
      object: 'embedding',
      index,
      embedding: at(body, 'encoding_format') === 'base64' ? base64Of(vector) : vector,
    };
  });
  // Mistral's SDK requires an id.
  const id = route === 'mistral' ? shortHash(texts.join(), 32) : undefined;
  return { id, object: 'list', data, model, usage: { prompt_tokens: tokensOf(texts), total_tokens: tokensOf(texts) } };
};

export const embeddings: [RegExp, EmbeddingsWriter][] = [[/\/embeddings$/, openai]];
