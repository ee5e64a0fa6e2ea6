import { at, textAt } from '../../core/json.js';
import { tokensOf } from '../scripting/draft.js';
import { type EmbeddingsWriter, textsOf } from '../scripting/embeddings.js';

const ollama: EmbeddingsWriter = (body, embed, model) => {
  const texts = textsOf(at(body, 'input'));
  const embeddings = texts.map((text) => embed(text, at(body, 'dimensions'), 768));
  return { model, embeddings, total_duration: 2e6, load_duration: 1e6, prompt_eval_count: tokensOf(texts) };
};

export const embeddings: [RegExp, EmbeddingsWriter][] = [
  [/\/api\/embed$/, ollama],
  [/\/api\/embeddings$/, (body, embed) => ({ embedding: embed(textAt(body, 'prompt') ?? '', undefined, 768) })],
];
