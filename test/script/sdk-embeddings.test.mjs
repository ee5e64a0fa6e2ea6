import { embedMany } from 'ai';
import { expect, test } from 'vitest';
import { connect, scripted } from './sdks.mjs';

const TEXTS = ['How do I reset my password?', 'Reset your PASSWORD in settings.', 'Bananas ripen quickly.'];
const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

const openai = async (proxy, input, more) =>
  (await connect.openai(proxy).embeddings.create({ model: 'm', input, ...more })).data.map((each) => each.embedding);

async function invoke(proxy, modelId, body) {
  const reply = await connect
    .bedrock(proxy)
    .invokeModel({ modelId, contentType: 'application/json', body: JSON.stringify(body) });
  return JSON.parse(reply.body.transformToString());
}
const each = (embed) => Promise.all(TEXTS.map(embed));
const cohereBody = { model: 'embed-v4.0', texts: TEXTS, inputType: 'search_query' };

const EMBEDDERS = {
  'OpenAI in base64': (proxy) => openai(proxy, TEXTS),
  'OpenAI in floats': (proxy) => openai(proxy, TEXTS, { encoding_format: 'float' }),
  Gemini: async (proxy) =>
    (await connect.gemini(proxy).models.embedContent({ model: 'm', contents: TEXTS })).embeddings.map((e) => e.values),
  Titan: (proxy) =>
    each(async (inputText) => (await invoke(proxy, 'amazon.titan-embed-text-v2:0', { inputText })).embedding),
  'Cohere on Bedrock': async (proxy) => (await invoke(proxy, 'cohere.embed-english-v3', { texts: TEXTS })).embeddings,
  Ollama: async (proxy) => (await connect.ollama(proxy).embed({ model: 'm', input: TEXTS })).embeddings,
  "Ollama's older API": (proxy) =>
    each(async (prompt) => (await connect.ollama(proxy).embeddings({ model: 'm', prompt })).embedding),
  'Vercel AI Gateway': async (proxy) =>
    (await embedMany({ model: connect.vercel(proxy).embeddingModel('openai/m'), values: TEXTS })).embeddings,
  Cohere: async (proxy) => (await connect.cohere(proxy).embed(cohereBody)).embeddings.float,
};

test.each(Object.entries(EMBEDDERS))('%s gets unit vectors in which shared words are close', async (_, embed) => {
  const proxy = await scripted({ embeddings: { dimensions: 600 } });
  const [query, near, far] = await embed(proxy);
  expect(query).toHaveLength(600);
  expect(dot(query, query)).toBeCloseTo(1, 5);
  expect(dot(query, near)).toBeGreaterThan(0.25);
  expect(Math.abs(dot(query, far))).toBeLessThan(0.15);
  expect(dot(query, (await openai(proxy, TEXTS[0]))[0])).toBeCloseTo(1, 5);
});

test("the size is the request's, or else the model's", async () => {
  const proxy = await scripted({ embeddings: true });
  expect((await openai(proxy, 'a', { dimensions: 8 }))[0]).toHaveLength(8);
  expect((await openai(proxy, 'a'))[0]).toHaveLength(1536);
  expect((await openai(proxy, 'a', { model: 'text-embedding-3-large' }))[0]).toHaveLength(3072);
  const body = { model: 'm', contents: 'a', config: { outputDimensionality: 9 } };
  expect((await connect.gemini(proxy).models.embedContent(body)).embeddings[0].values).toHaveLength(9);
  const { embeddings } = await connect.cohere(proxy).embed({ ...cohereBody, embeddingTypes: ['int8', 'ubinary'] });
  expect([embeddings.int8[0].length, embeddings.ubinary[0].length]).toEqual([1536, 192]);
  expect(embeddings.int8[0].every((value) => Number.isInteger(value) && Math.abs(value) < 128)).toBe(true);
});

test('tokens, and characters in a script without spaces, count as words', async () => {
  const proxy = await scripted({ embeddings: true });
  const tokens = ['1 2 3', '3 2 9', '7 8'].map((text) => text.split(' ').map(Number));
  for (const input of [tokens, ['東京の天気', '東京の地図', '猫が好き']]) {
    const [query, near, far] = await openai(proxy, input);
    expect(dot(query, near) - dot(query, far)).toBeGreaterThan(0.4);
  }
  expect(await openai(proxy, [1, 2, 3])).toHaveLength(1);
  for (const vector of await openai(proxy, ['', '?!'])) expect(dot(vector, vector)).toBeCloseTo(1, 5);
});

test('a body that is not sent as JSON gets no vector', async () => {
  const client = connect.bedrock(await scripted({ embeddings: true }));
  const input = {
    modelId: 'amazon.titan-embed-text-v2:0',
    contentType: 'application/octet-stream',
    body: '{"inputText":"a"}',
  };
  await expect(client.invokeModel(input)).rejects.toMatchObject({ name: 'ValidationException' });
});
