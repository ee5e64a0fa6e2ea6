import { shortHash } from '../../core/digest.js';
import type { Reply, Request } from '../../core/exchange.js';
import { at, type Json, listAt, numberAt, textAt } from '../../core/json.js';
import { textOf } from '../../dialects/content.js';
import { modelNameOf, tokensOf } from './draft.js';
import { uuidOf, whole } from './frames.js';
import { fieldAt } from './gemini.js';
import { vectorOf } from './vectors.js';

const MOST_DIMENSIONS = 16_384;

/** `asked` is the size in the request, `usual` the size that the model has otherwise. */
type Embed = (text: string, asked: Json | undefined, usual: number) => number[];
type Api = (body: Json, embed: Embed, model: string) => object;

/** A list of numbers is one text in tokens, and each stands for a word. */
function textsOf(input: Json | undefined): string[] {
  const list = Array.isArray(input) && typeof input[0] !== 'number' ? input : [input ?? ''];
  return list.map((each) => (Array.isArray(each) ? each.join(' ') : textOf(each)));
}

/** The size of a model's vectors, by a word in its name. */
const sizeOf = (model: string, sizes: Record<string, number>, otherwise: number): number =>
  Object.entries(sizes).find(([word]) => model.includes(word))?.[1] ?? otherwise;

const base64Of = (vector: number[]): string => Buffer.from(Float32Array.from(vector).buffer).toString('base64');

const openai: Api = (body, embed, model) => {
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
  return { object: 'list', data, model, usage: { prompt_tokens: tokensOf(texts), total_tokens: tokensOf(texts) } };
};

const googleSize = (model: string): number => sizeOf(model, { gemini: 3072 }, 768);

const geminiValues: Api = (body, embed, model) => ({
  values: embed(
    listAt(body, 'content', 'parts').map(textOf).join(' '),
    fieldAt(body, 'outputDimensionality') ?? fieldAt(body, 'embedContentConfig', 'outputDimensionality'),
    googleSize(model),
  ),
});

const vertex: Api = (body, embed, model) => ({
  predictions: listAt(body, 'instances').map((instance) => {
    const text = textAt(instance, 'content') ?? '';
    const values = embed(text, fieldAt(body, 'parameters', 'outputDimensionality'), googleSize(model));
    return { embeddings: { statistics: { truncated: false, token_count: tokensOf(text) }, values } };
  }),
});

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
  (version: string): Api =>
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

const titan: Api = (body, embed, model) => {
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

const ollama: Api = (body, embed, model) => {
  const texts = textsOf(at(body, 'input'));
  const embeddings = texts.map((text) => embed(text, at(body, 'dimensions'), 768));
  return { model, embeddings, total_duration: 2e6, load_duration: 1e6, prompt_eval_count: tokensOf(texts) };
};

const APIS: [RegExp, Api][] = [
  [/\/api\/embed$/, ollama],
  [/\/api\/embeddings$/, (body, embed) => ({ embedding: embed(textAt(body, 'prompt') ?? '', undefined, 768) })],
  [/\/embeddings$/, openai],
  [/:embedContent$/, (...given) => ({ embedding: geminiValues(...given) })],
  [
    /:batchEmbedContents$/,
    (body, ...rest) => ({ embeddings: listAt(body, 'requests').map((each) => geminiValues(each, ...rest)) }),
  ],
  [/embedding[^/]*:predict$/, vertex],
  [/\/model\/.*titan-embed.*\/invoke$/, titan],
  [/\/v1\/embed$|\/model\/.*cohere\.embed.*\/invoke$/, cohere('1')],
  [/\/v2\/embed$/, cohere('2')],
];

/** Undefined unless the request asks for embeddings. A size in the request comes before `dimensions`. */
export function renderEmbeddings(request: Request, dimensions?: number): Reply | undefined {
  if (request.form !== 'json' || !/embed/i.test(request.path)) return undefined;
  const api = APIS.find(([pattern]) => pattern.test(request.path))?.[1];
  const embed: Embed = (text, asked, usual) => {
    const size = typeof asked === 'number' && asked >= 1 ? Math.floor(asked) : (dimensions ?? usual);
    // Nine digits say all that a 32-bit float holds.
    return Array.from(vectorOf(text, Math.min(size, MOST_DIMENSIONS)), (value) => Math.round(value * 1e9) / 1e9);
  };
  return api && whole(api(request.body, embed, modelNameOf(request)));
}
