import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { ask, assistant, chat, completion, echo, sendJson, system, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { afterTool, call, calling, expectAll, result } from './machines.mjs';

const fields = (recorded, replayed) => (m) => ({ body: chat('Hi', m.either(recorded, replayed)) });
const raw = (recorded, replayed) => (m) => ({ body: `{"messages":[],"x":${m.either(recorded, replayed)}}` });
const header = (name, recorded, replayed) => (m) => ({ text: 'Hi', headers: { [name]: m.either(recorded, replayed) } });
const get = (path) => ({ method: 'GET', path });
const claude = (messages, rest) => ({ path: '/anthropic/v1/messages', body: { model: 'm', messages, ...rest } });
const responses = (input, rest) => ({ path: '/openai/v1/responses', body: { model: 'm', input, ...rest } });
const gemini = (contents, rest) => ({ path: '/gemini/v1beta/models/m:generateContent', body: { contents, ...rest } });
const converse = (messages, rest) => ({ path: '/bedrock/model/m/converse', body: { messages, ...rest } });
const rpc = (id, method, params) => ({ path: '/openai/agent', body: { jsonrpc: '2.0', id, method, params } });
const text = (text, rest) => ({ type: 'text', text, ...rest });
const FIXED = '3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b';
const mark = { cache_control: { type: 'ephemeral' } };
const toolUse = (id, input = {}) => ({ type: 'tool_use', id, name: 'run', input });
const toolResult = (id, content) => ({ type: 'tool_result', tool_use_id: id, content });

/** Two parallel calls, each `[id, argument]`, and their results, each `[id, text]`. */
const PARALLEL = {
  chat: (calls, results) => ({
    body: chat([user('Go'), calling(...calls.map(([id, n]) => call(id, { n }))), ...results.map((r) => result(...r))]),
  }),
  responses: (calls, results) =>
    responses([
      ...calls.map(([call_id, n]) => ({ type: 'function_call', call_id, name: 'run', arguments: `{"n":${n}}` })),
      ...results.map(([call_id, output]) => ({ type: 'function_call_output', call_id, output })),
    ]),
  anthropic: (calls, results) =>
    claude([assistant(calls.map(([id, n]) => toolUse(id, { n }))), user(results.map((r) => toolResult(...r)))]),
  gemini: (calls, results) =>
    gemini([
      { role: 'model', parts: calls.map(([id, n]) => ({ functionCall: { id, name: 'run', args: { n } } })) },
      {
        role: 'user',
        parts: results.map(([id, out]) => ({ functionResponse: { id, name: 'run', response: { out } } })),
      },
    ]),
  converse: (calls, results) =>
    converse([
      assistant(calls.map(([toolUseId, n]) => ({ toolUse: { toolUseId, name: 'run', input: { n } } }))),
      user(results.map(([toolUseId, text]) => ({ toolResult: { toolUseId, content: [{ text }] } }))),
    ]),
};

test.for(Object.keys(PARALLEL))('%s: tool results are tied to their calls', async (dialect) => {
  const pairs = (list) => list.split(' ').map((pair) => pair.split(':'));
  const change = (recorded, replayed) => (m) =>
    PARALLEL[dialect](...m.either(recorded, replayed).split(' > ').map(pairs));
  const from = (replayed) => change('a:1 b:2 > a:x b:y', replayed);
  await expectAll('replayed', {
    'another order': from('a:1 b:2 > b:y a:x'),
    'fresh ids': from('q:1 p:2 > q:x p:y'),
    'fresh ids in another order': from('q:1 p:2 > p:y q:x'),
    'ids that trade places': from('b:1 a:2 > a:y b:x'),
  });
  await expectAll('missed', {
    'results swapped': from('a:1 b:2 > a:y b:x'),
    'ids swapped': from('a:1 b:2 > b:x a:y'),
    'calls in another order': from('b:2 a:1 > b:y a:x'),
    'a result for no call': from('a:1 b:2 > a:x c:y'),
    'two ids became one': from('a:1 a:2 > a:x a:y'),
    'another order under one id': change('a:1 a:2 > a:x a:y', 'a:1 a:2 > a:y a:x'),
  });
});

test('bookkeeping, equivalent forms and fresh ids match', () =>
  expectAll('replayed', {
    'number spelling': raw('[1.0,1e2,0.50]', '[1,100,0.5]'),
    bookkeeping: fields({ user: 'a', metadata: { a: 1 } }, { prompt_cache_key: 'b', safety_identifier: 'c' }),
    defaults: fields({ tool_choice: 'auto', stream: false, n: 1 }, {}),
    "Anthropic's default": (m) => claude([user('Hi')], m.either({ tool_choice: { type: 'auto' } }, {})),
    'a system text or one part': (m) => claude([user('Hi')], { system: m.either('Be kind', [text('Be kind', mark)]) }),
    'a cache mark that moves': (m) => claude([user([text('a', m.either(mark)), text('b', m.either({}, mark))])]),
    'a cache mark on a tool': (m) => claude([user('Hi')], { tools: [{ name: 'f', ...m.either(mark) }] }),
    'a result text or one part': (m) => claude([user([toolResult('a', m.either('ok', [text('ok')]))])]),
    'a cache point': (m) => converse([user([{ text: 'Hi' }, ...m.either([{ cachePoint: { type: 'default' } }], [])])]),
    'an input text or one message': (m) =>
      responses(m.either('Hi', [{ type: 'message', ...user([{ type: 'input_text', text: 'Hi' }]) }])),
    'item ids': (m) => responses([{ id: `msg_${m.ids[0]}`, ...user('Hi') }], { client_metadata: { id: m.ids[1] } }),
    labels: (m) => gemini([{ parts: [{ text: 'Hi' }] }], { labels: { run: m.ids[0] } }),
    'beta flags in another order': header('anthropic-beta', 'a,b', 'b, a'),
    'a session header': header('x-session-id', 'a', 'b'),
    'query order': (m) => get(`/openai/v1/files?${m.either('a=1&b=2', 'b=2&a=1')}`),
    'two UUIDs': ({ ids: [a, b] }) => ({ body: afterTool(`${a} ${b} ${a}`), says: `${b}, ${a}` }),
    'a UUID in capitals': (m) => ({ text: m.ids[0].toUpperCase(), says: m.ids[0].toUpperCase() }),
    'a UUID joined to a word': (m) => ({ text: `run${m.ids[0]}x`, says: `run${m.ids[0]}x` }),
    'UUIDs as keys': (m) => claude([assistant([toolUse('a', { [m.ids[0]]: 1, [m.ids[1]]: 2 })])]),
    'UUIDs as keys, in another order': ({ either }) => ({
      path: '/openai/v1/stock',
      body: {
        counts: either({ [FIXED]: 1, [`${FIXED.slice(0, -1)}c`]: 2 }, { [`${FIXED.slice(0, -1)}c`]: 2, [FIXED]: 1 }),
      },
    }),
    'fresh UUIDs as keys, in another order': ({ ids: [a, b], either }) => ({
      ...claude([assistant([toolUse('a', either({ [a]: 1, [b]: 2 }, { [b]: 2, [a]: 1 }))])]),
      says: a,
    }),
    'UUIDs in an output schema': (m) => ({
      body: chat(`Pick one of ${m.ids}`, { response_format: { json_schema: { schema: { enum: m.ids } } } }),
      says: m.ids[1],
    }),
    "UUIDs in Gemini's output schema": (m) => gemini([], { generationConfig: { responseSchema: { enum: m.ids } } }),
    'UUIDs in a tool': (m) => claude([], { tools: [{ description: m.ids[0], input_schema: { enum: m.ids } }] }),
    'a UUID in a document': (m) => ({ path: '/cohere/v2/chat', body: chat('Hi', { documents: [{ id: m.ids[0] }] }) }),
    'a UUID for Mistral on Vertex': (m) => ({
      path: '/vertex/v1/projects/p/locations/l/publishers/mistralai/models/m:rawPredict',
      text: m.ids[0],
    }),
    'an A2A message': (m) =>
      rpc(m.either(1, 'x'), 'message/send', {
        message: { role: 'user', messageId: m.ids[0], parts: [{ text: `Order ${m.ids[1]}` }] },
      }),
  }));

test('any other change misses', () => {
  const image = (data) => ({ type: 'image', source: { data } });
  return expectAll('missed', {
    'white space in a text': (m) => m.either('a b', 'a  b'),
    'line ends': (m) => m.either('a\nb', 'a\r\nb'),
    role: (m) => ({ body: chat([m.either(user, system)('Hi')]) }),
    'message order': (m) => ({ body: chat(m.either(['a', 'b'], ['b', 'a']).map(user)) }),
    'one part became two': (m) => ({ body: chat([user(m.either('ab', [text('a'), text('b')]))]) }),
    'a part with more than text': (m) => claude([user(m.either('a', [text('a', { citations: [1] })]))]),
    'tool order': fields({ tools: [{ name: 'a' }, { name: 'b' }] }, { tools: [{ name: 'b' }, { name: 'a' }] }),
    'tool choice': fields({ tool_choice: 'auto' }, { tool_choice: 'required' }),
    streaming: fields({}, { stream: true }),
    'a number became text': raw('1', '"1"'),
    'null became text': raw('null', '"null"'),
    'a list became its item': raw('[{"a":1}]', '{"a":1}'),
    'an empty list became an object': raw('[]', '{}'),
    'the twentieth decimal': raw('0.10000000000000000001', '0.10000000000000000002'),
    'a key named __proto__': raw('{"__proto__":1}', '{"__proto__":2}'),
    'user, deeper down': fields({ extra: { user: 'a' } }, { extra: { user: 'b' } }),
    'cache_control as an argument': (m) => claude([assistant([toolUse('a', { cache_control: m.either(1, 2) })])]),
    'id as an argument': (m) => claude([assistant([toolUse('a', { id: m.either('x', 'y') })])]),
    'metadata outside a generation': (m) => ({ path: '/openai/v1/batches', body: { metadata: m.either(1, 2) } }),
    'a result became an error': (m) => claude([user([{ ...toolResult('a', 'x'), is_error: m.either(false, true) }])]),
    'images beside the other result': (m) => {
      const [first, second] = m.either(['a', 'b'], ['b', 'a']).map((id) => toolResult(id, id));
      return claude([
        assistant([toolUse('a', { n: 1 }), toolUse('b')]),
        user([first, image('AA'), second, image('BB')]),
      ]);
    },
    signature: (m) => claude([assistant([{ type: 'thinking', thinking: 'Hm', signature: m.ids[0] }])]),
    'API version': header('anthropic-version', '2023-06-01', '2024-01-01'),
    'beta flags': header('anthropic-beta', 'a', 'a,b'),
    guardrail: header('x-amzn-bedrock-guardrailidentifier', 'a', 'b'),
    range: header('range', 'bytes=0-1', 'bytes=0-2'),
    route: (m) => ({ text: 'Hi', path: `/${m.either('openai', 'groq')}/v1/chat/completions` }),
    method: (m) => ({ method: m.either('GET', 'DELETE'), path: '/openai/v1/files/a' }),
    query: (m) => get(`/openai/v1/files?limit=${m.either(1, 2)}`),
    'two UUIDs became one': (m) => `${m.ids[0]} ${m.ids[m.either(1, 0)]}`,
    'UUIDs in another pattern': ({ ids: [a, b], either }) => `${a} ${b} ${either(a, b)}`,
    'a UUID that stays in a path alone': (m) => `/data/${FIXED}/a holds ${m.either(FIXED, m.ids[0])}`,
    'a UUID that stays in a moved path alone': (m) => `${m.root}/${FIXED} holds ${m.either(FIXED, m.ids[0])}`,
    'the values of two UUID keys swapped': ({ ids: [a, b], either }) =>
      claude([user(`${a} ${b}`), assistant([toolUse('a', { [a]: either(1, 2), [b]: either(2, 1) })])]),
    'the nil UUID': (m) => m.either(m.ids[0], '00000000-0000-0000-0000-000000000000'),
    'a hash': (m) => m.ids[0].replaceAll('-', ''),
    'a UUID in the URL': (m) => get(`/openai/v1/files/${m.ids[0]}`),
    "a UUID in an image's address": (m) => ({
      body: chat([user([{ type: 'image_url', image_url: { url: `https://a.example/${m.ids[0]}` } }])]),
    }),
    "a UUID in a document's address": (m) => ({
      body: chat([user([{ document_url: `https://a.example/${m.ids[0]}` }])]),
    }),
    "a UUID in a file's address": (m) => ({
      body: chat([user([{ file: { file_data: `https://a.example/${m.ids[0]}` } }])]),
    }),
    'a UUID of stored audio': (m) => ({ body: chat([{ role: 'assistant', audio: { id: m.ids[0] } }]) }),
    'a UUID of a library to search': (m) => ({ body: chat('Hi', { tools: [{ library_ids: [m.ids[0]] }] }) }),
    'a UUID of a data store': (m) => gemini([], { tools: [{ retrieval: { datastore: `stores/${m.ids[0]}` } }] }),
    'a UUID of an index': (m) => ({ body: chat('Hi', { data_sources: [{ parameters: { index_name: m.ids[0] } }] }) }),
    'a UUID of a prompt': (m) => responses('Hi', { prompt: { id: m.ids[0] } }),
    'a UUID as a file id': (m) => responses([user([{ type: 'input_file', file_id: m.ids[0] }])]),
    'a UUID to embed': (m) => ({ path: '/openai/v1/embeddings', body: { input: m.ids[0] } }),
    'a UUID as an RPC argument': (m) => rpc(1, 'tools/call', { name: 'get', arguments: { text: m.ids[0] } }),
    'the previous response': (m) => responses('Hi', { previous_response_id: m.either('resp_a', 'resp_b') }),
    'an item reference': (m) => responses([{ type: 'item_reference', id: m.either('msg_a', 'msg_b') }]),
    'a result for a call that the server holds': (m) =>
      responses([{ type: 'function_call_output', call_id: m.either('a', 'b'), output: 'ok' }]),
  });
});

test('calls that share a user message each get their own answer', async () => {
  const box = await sandbox((request, response) => sendJson(response, completion(request.json.messages[0].content)));
  const as = (job) => chat([system(job), user('Hi')]);
  const recording = await box.open('record');
  for (const job of ['Title', 'Chat']) await ask(recording, as(job));
  const proxy = await box.open('replay');
  for (const job of ['Chat', 'Title']) expect((await ask(proxy, as(job))).said).toBe(job);
});

test('a miss uses up no recording', async () => {
  const box = await sandbox(echo);
  const recording = await box.open('record');
  for (const text of 'AB') await ask(recording, chat(text));
  const proxy = await box.open('replay');
  expect((await ask(proxy, chat('X'))).outcome).toBe('missed');
  for (const text of 'BA') expect((await ask(proxy, chat(text))).said).toBe(`re: ${text}`);
});

test('a Responses WebSocket that was never recorded gets 426, and is no miss', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('replay');
  const headers = { connection: 'Upgrade', upgrade: 'websocket' };
  const [response] = await once(request(`${proxy.url}/openai/v1/responses`, { headers }).end(), 'response');
  expect(response.resume().statusCode).toBe(426);
  expect(box.upstream.seen).toEqual([]);
  expect((await proxy.stop()).ok).toBe(true);
});
