import { zodResponseFormat, zodTextFormat } from 'openai/helpers/zod';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ask as askRaw } from '../support/chat.mjs';
import { all, connect, scripted, WAYS } from './sdks.mjs';

const TEXT = 'Sunny in Zürich ☀️ and 東京 😀😀😀,\n\n"warm" too.';
const CITY = { city: 'Oslo' };
const messages = [{ role: 'user', content: 'Weather?' }];

const CLAUDE = ['end_turn', 'tool_use', 'max_tokens', 'refusal'];
/** For stop, tool-calls, length and content-filter. */
const FINISHES = {
  chat: ['stop', 'tool_calls', 'length', 'content_filter'],
  responses: ['completed', 'completed', 'max_output_tokens', 'content_filter'],
  anthropic: CLAUDE,
  invoke: CLAUDE,
  gemini: ['STOP', 'STOP', 'MAX_TOKENS', 'SAFETY'],
  interactions: ['completed', 'requires_action', 'incomplete', 'safety'],
  gateway: ['stop', 'tool-calls', 'length', 'content-filter'],
  converse: ['end_turn', 'tool_use', 'max_tokens', 'content_filtered'],
  ollama: ['stop', 'stop', 'length', 'stop'],
  cohere: ['COMPLETE', 'TOOL_CALL', 'MAX_TOKENS', 'COMPLETE'],
};

describe.each(WAYS)('$sdk, stream: $stream', ({ sdk, stream, ask }) => {
  const [stop, called, length, filtered] = FINISHES[sdk];

  test('reads text, reasoning, usage and each finish reason', async () => {
    const proxy = await scripted({
      replies: [
        { text: TEXT, reasoning: 'Look outside.', usage: { input: 12, output: 34 } },
        { text: 'Sun', finish: 'length' },
        { finish: 'content-filter' },
        { text: '' },
      ],
    });
    expect(await ask(proxy)).toMatchObject({ text: TEXT, reasoning: 'Look outside.', usage: [12, 34], finish: stop });
    expect(await ask(proxy)).toMatchObject({ text: 'Sun', reasoning: '', finish: length });
    if (sdk === 'interactions' && !stream) await expect(ask(proxy)).rejects.toThrow(filtered);
    else expect(await ask(proxy)).toMatchObject({ text: '', finish: filtered });
    expect(await ask(proxy)).toMatchObject({ text: '', calls: [], finish: stop });
  });

  test('reads parallel calls, each with its own id', async () => {
    const toolCalls = [
      { name: 'weather', arguments: { city: TEXT } },
      { name: 'weather', arguments: CITY },
      { name: 'now', id: 'mine' },
    ];
    const { text, calls, finish } = await ask(
      await scripted({ reply: { text: 'Wait.', reasoning: 'Ask.', toolCalls } }),
    );
    expect([text, finish]).toEqual(['Wait.', called]);
    expect(calls).toEqual([
      ['weather', { city: TEXT }, expect.any(String)],
      ['weather', CITY, expect.any(String)],
      ['now', {}, 'mine'],
    ]);
    expect(calls[0][2]).not.toBe(calls[1][2]);
  });

  test('reads a refusal', async () => {
    const said = await ask(await scripted({ reply: { refusal: 'I cannot.' } }));
    expect(said).toMatchObject(/chat|responses/.test(sdk) ? { refusal: 'I cannot.', text: '' } : { text: 'I cannot.' });
    expect(said.finish).toBe(/anthropic|invoke/.test(sdk) ? 'refusal' : stop);
  });

  test('gets structured output as text, or as the call that it forces', async () => {
    const proxy = await scripted({ reply: { json: CITY } });
    expect(JSON.parse((await ask(proxy)).text)).toEqual(CITY);
    const calls = sdk === 'ollama' ? [] : [['weather', CITY, expect.any(String)]];
    expect((await ask(proxy, { forced: true })).calls).toEqual(calls);
  });
});

async function post(proxy, path, body) {
  const response = await fetch(proxy.url + path, { method: 'POST', body: JSON.stringify(body) });
  expect(response.status).toBe(200);
  return response;
}

test("OpenAI's parsing helpers get the value", async () => {
  const { chat, responses } = connect.openai(await scripted({ reply: { json: CITY } }));
  const shape = z.object({ city: z.string() });
  const { choices } = await chat.completions.parse({
    model: 'm',
    messages,
    response_format: zodResponseFormat(shape, 'p'),
  });
  expect(choices[0].message.parsed).toEqual(CITY);
  const response = await responses.parse({ model: 'm', input: 'Where?', text: { format: zodTextFormat(shape, 'p') } });
  expect(response.output_parsed).toEqual(CITY);
});

test('of several tools of which one must be called, structured output goes to the one that it fits', async () => {
  const { chat } = connect.openai(await scripted({ reply: { json: CITY } }));
  const tools = Object.entries({ search: 'query', result: 'city', email: 'to' }).map(([name, key]) => ({
    type: 'function',
    function: { name, parameters: { properties: { [key]: {} }, required: [key] } },
  }));
  const { choices } = await chat.completions.create({ model: 'm', messages, tools, tool_choice: 'required' });
  expect(choices[0].message.tool_calls[0].function).toEqual({ name: 'result', arguments: '{"city":"Oslo"}' });
});

test('a stream has whole characters in several deltas, every choice, and usage only if asked', async () => {
  const proxy = await scripted({ reply: TEXT });
  const chunks = await all(connect.openai(proxy).chat.completions.create({ model: 'm', messages, n: 2, stream: true }));
  expect(chunks.some((chunk) => 'usage' in chunk)).toBe(false);
  for (const index of [0, 1]) {
    const deltas = chunks.flatMap(({ choices: [choice] }) => (choice.index === index && choice.delta.content) || []);
    expect(deltas.length).toBeGreaterThan(2);
    expect(deltas.map((delta) => Buffer.from(delta).toString()).join('')).toBe(TEXT);
  }
  const body = { model: 'm', contents: 'Hi', config: { candidateCount: 3 } };
  const { candidates } = await connect.gemini(proxy).models.generateContent(body);
  expect(candidates.map(({ index }) => index)).toEqual([0, 1, 2]);
});

test('the same conversation gets the same bytes, and each turn new ids', async () => {
  const rule = { reply: { toolCalls: [{ name: 'now' }] } };
  const ask = (proxy, messages) => connect.openai(proxy).chat.completions.create({ model: 'm', messages });
  const proxy = await scripted(rule);
  const first = await ask(proxy, messages);
  expect(await ask(await scripted(rule), messages)).toEqual(first);
  const [{ message }] = first.choices;
  const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'noon' };
  const second = await ask(proxy, [...messages, message, result]);
  expect(second.id).not.toBe(first.id);
  expect(second.choices[0].message.tool_calls[0].id).not.toBe(result.tool_call_id);
});

test('older and special forms of a call', async () => {
  const { chat, responses } = connect.openai(
    await scripted({ reply: { toolCalls: [{ name: 'sh', rawArguments: 'ls' }] } }),
  );
  const older = await chat.completions
    .stream({ model: 'm', messages, functions: [{ name: 'sh' }] })
    .finalChatCompletion();
  expect(older.choices[0]).toMatchObject({
    finish_reason: 'function_call',
    message: { function_call: { name: 'sh', arguments: 'ls' } },
  });
  const custom = await responses
    .stream({ model: 'm', input: 'Go', tools: [{ type: 'custom', name: 'sh' }] })
    .finalResponse();
  expect(custom.output).toMatchObject([{ type: 'custom_tool_call', name: 'sh', input: 'ls' }]);
});

test('text completions', async () => {
  const proxy = await scripted({ reply: TEXT });
  const { completions } = connect.openai(proxy);
  const ollama = connect.ollama(proxy);
  const body = { model: 'm', prompt: 'Weather?' };
  expect((await completions.create({ ...body, prompt: ['a', 'b'] })).choices).toMatchObject([
    { text: TEXT },
    { text: TEXT },
  ]);
  const chunks = await all(completions.create({ ...body, stream: true }));
  expect(chunks.map((chunk) => chunk.choices[0].text).join('')).toBe(TEXT);
  expect((await ollama.generate(body)).response).toBe(TEXT);
  expect((await all(ollama.generate({ ...body, stream: true }))).map((line) => line.response).join('')).toBe(TEXT);
});

test("Ollama streams by default, Gemini without SSE streams an array, and Vertex AI speaks Anthropic's dialect", async () => {
  const proxy = await scripted({ reply: TEXT });
  const lines = await post(proxy, '/ollama/api/chat', { model: 'm', messages });
  expect(lines.headers.get('content-type')).toBe('application/x-ndjson');
  const contents = [{ parts: [{ text: 'Hi' }] }];
  const array = await (await post(proxy, '/gemini/v1beta/models/m:streamGenerateContent', { contents })).json();
  expect(array.map((chunk) => chunk.candidates[0].content.parts[0].text).join('')).toBe(TEXT);
  const claude = '/vertex/v1/projects/p/locations/l/publishers/anthropic/models/claude@1';
  expect(await (await post(proxy, `${claude}:rawPredict`, { messages })).json()).toMatchObject({
    model: 'claude@1',
    content: [{ text: TEXT }],
  });
  expect(await (await post(proxy, `${claude}:streamRawPredict`, { messages, stream: true })).text()).toMatch(
    /^event: message_start\n.*event: message_stop\n/s,
  );
});

test('counting tokens gives a count, and uses no reply up', async () => {
  const proxy = await scripted({ replies: [{ text: 'Once.', usage: { input: 7 } }] });
  const openai = connect.openai(proxy);
  const input = { converse: { messages: [{ role: 'user', content: [{ text: 'Hi' }] }] } };
  const claude = '/vertex/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict';
  expect([
    (await connect.anthropic(proxy).messages.countTokens({ model: 'm', messages })).input_tokens,
    (await openai.responses.inputTokens.count({ model: 'm', input: 'Hi' })).input_tokens,
    (await connect.gemini(proxy).models.countTokens({ model: 'm', contents: 'Hi' })).totalTokens,
    (await connect.bedrock(proxy).countTokens({ modelId: 'm', input })).inputTokens,
    (await (await post(proxy, claude, { messages })).json()).input_tokens,
  ]).toEqual([7, 7, 7, 7, 7]);
  expect((await openai.responses.create({ model: 'm', input: 'Hi' })).output_text).toBe('Once.');
});

test("Mistral's route streams each call whole and gives embeddings an id, as its SDK requires", async () => {
  const proxy = await scripted({ embeddings: true }, { reply: { toolCalls: [{ name: 'weather', arguments: CITY }] } });
  const client = connect.openai(proxy).withOptions({ baseURL: `${proxy.baseUrl('mistral')}/v1` });
  const chunks = await all(client.chat.completions.create({ model: 'm', messages, stream: true }));
  expect(chunks.flatMap(({ choices }) => choices[0].delta.tool_calls ?? [])).toMatchObject([
    { function: { name: 'weather', arguments: JSON.stringify(CITY) } },
  ]);
  expect((await client.embeddings.create({ model: 'm', input: 'a' })).id).toMatch(/^[\da-f]{32}$/);
});

test("the gateway answers AI SDK 5 in that version's form", async () => {
  const proxy = await scripted({ reply: { text: 'Hi', usage: { input: 3, output: 4 } } });
  const headers = { 'ai-language-model-specification-version': '2', 'ai-language-model-streaming': 'false' };
  const { json } = await askRaw(proxy, { prompt: messages }, { path: '/vercel/v1/ai/language-model', headers });
  expect(json).toMatchObject({ finishReason: 'stop', usage: { inputTokens: 3, outputTokens: 4, totalTokens: 7 } });
  expect(proxy.report().counts.faked).toBe(1);
});

test.for([false, true])('a chain of interactions counts its turns, streamed: %s', async (stream) => {
  const proxy = await scripted(...[1, 2, 3].map((turn) => ({ when: { turn, user: 'Next' }, reply: `Turn ${turn}` })));
  const input = [
    { type: 'text', text: 'Next' },
    { type: 'image', uri: 'files/a' },
  ];
  let previous_interaction_id;
  for (const turn of [1, 2, 3]) {
    const reply = connect.gemini(proxy).interactions.create({ model: 'm', input, previous_interaction_id, stream });
    const events = stream
      ? await all(reply)
      : [{ interaction: await reply, delta: { text: (await reply).output_text } }];
    expect(events.map(({ delta }) => delta?.text ?? '').join('')).toBe(`Turn ${turn}`);
    previous_interaction_id = events[0].interaction.id;
  }
});
