import { shortHash } from '../../core/digest.js';
import { at, type Json, listAt } from '../../core/json.js';
import { textOf } from '../content.js';
import { tokensOf } from '../scripting/draft.js';
import { base64Of, type EmbeddingsWriter, sizeOf, textsOf } from '../scripting/embeddings.js';
import { uuidOf } from '../scripting/frames.js';

/** One bit for each sign, eight to a number. */
const packed = (vector: number[]): number[] =>
  Array.from({ length: Math.ceil(vector.length / 8) }, (_, byte) =>
    vector.slice(byte * 8, byte * 8 + 8).reduce((bits, value, bit) => bits | (value > 0 ? 128 >> bit : 0), 0),
  );

function scaled(vector: number[]): number[] {
  const largest = Math.max(...vector.map(Math.abs));
  return vector.map((value) => Math.round((value / largest) * 127));
}

const COHERE_TYPES = new Map(
  Object.entries<(vector: number[]) => Json>({
    int8: scaled,
    uint8: (vector) => scaled(vector).map((value) => value + 128),
    binary: (vector) => packed(vector).map((value) => value - 128),
    ubinary: packed,
    base64: base64Of,
  }),
);

const cohere =
  (version: string): EmbeddingsWriter =>
  (body, embed, model) => {
    const inputs = listAt(body, 'inputs').map((input) => textOf(at(input, 'content')));
    const texts = [...textsOf(listAt(body, 'texts')), ...inputs, ...textsOf(listAt(body, 'images'))];
    const usual = sizeOf(model, { light: 384, v4: 1536 }, 1024);
    const vectors = texts.map((text) => embed(text, at(body, 'output_dimension'), usual));
    const asked = listAt(body, 'embedding_types').map(String);
    const types = asked.length || version === '1' ? asked : ['float'];
    const byType = types.map((type) => [type, vectors.map((vector) => COHERE_TYPES.get(type)?.(vector) ?? vector)]);
    return {
      id: uuidOf(shortHash(texts.join('\n'), 32)),
      texts: listAt(body, 'texts'),
      embeddings: types.length ? Object.fromEntries(byType) : vectors,
      meta: { api_version: { version }, billed_units: { input_tokens: tokensOf(texts) } },
      response_type: types.length ? 'embeddings_by_type' : 'embeddings_floats',
    };
  };

export const embeddings: [RegExp, EmbeddingsWriter][] = [
  [/\/v1\/embed$|\/model\/.*cohere\.embed.*\/invoke$/, cohere('1')],
  [/\/v2\/embed$/, cohere('2')],
];
