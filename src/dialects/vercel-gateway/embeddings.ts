import { at } from '../../core/json.js';
import { tokensOf } from '../scripting/draft.js';
import { type EmbeddingsWriter, sizeOf, textsOf } from '../scripting/embeddings.js';
import { providerOption } from './provider-options.js';

const SIZES = { '3-large': 3072, 'gemini-embedding': 3072, google: 768, mistral: 1024, voyage: 1024, titan: 1024 };

const gateway: EmbeddingsWriter = (body, embed, model) => {
  const texts = textsOf(at(body, 'values'));
  const asked =
    at(body, 'dimensions') ?? providerOption(body, ['dimensions', 'outputDimensionality', 'outputDimension']);
  return {
    embeddings: texts.map((text) => embed(text, asked, sizeOf(model, SIZES, 1536))),
    usage: { tokens: tokensOf(texts) },
  };
};

export const embeddings: [RegExp, EmbeddingsWriter][] = [[/\/embedding-model$/, gateway]];
