// Differences that look harmless and change the answer, each beside those that are harmless.
import { expect, test } from 'vitest';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { afterTool, expectAll } from './machines.mjs';

const text = { type: 'string' };
const schemaOf = (...names) => ({ type: 'object', properties: Object.fromEntries(names.map((name) => [name, text])) });
const swapped = (m) => schemaOf(...m.either(['reasoning', 'answer'], ['answer', 'reasoning']));
const withTool = (parameters) => chat('Hi', { tools: [{ type: 'function', function: { name: 'f', parameters } }] });

test("the order of a schema's properties counts, and that of other keys does not", async () => {
  await expectAll('missed', {
    output: (m) => ({
      body: chat('Hi', { response_format: { type: 'json_schema', json_schema: { schema: swapped(m) } } }),
    }),
    tool: (m) => ({ body: withTool(swapped(m)) }),
    nested: (m) => ({ body: withTool({ $defs: { Step: { type: 'array', items: swapped(m) } } }) }),
    'a forbidden property': (m) => ({ body: withTool({ properties: { ...swapped(m).properties, old: false } }) }),
    cohere: (m) => ({
      path: '/cohere/v1/chat',
      body: { message: 'Hi', tools: [{ name: 'f', parameter_definitions: swapped(m).properties }] },
    }),
    gemini: (m) => ({
      path: '/gemini/v1beta/models/flash:generateContent',
      body: { contents: [], generationConfig: { responseSchema: swapped(m) } },
    }),
  });
  await expectAll('replayed', {
    keywords: (m) => ({
      body: withTool(m.either({ ...schemaOf('a', 'b'), title: 'T' }, { title: 'T', ...schemaOf('a', 'b') })),
    }),
    'plain values': (m) => ({ body: chat('Hi', { area: { properties: m.either({ a: 1, b: 2 }, { b: 2, a: 1 }) } }) }),
  });
});

test('a miss names the new order, and a property that is added in the middle can be accepted', async () => {
  const box = await sandbox(echo);
  const send = async (mode, ...names) => {
    const proxy = await box.open(mode);
    return ask(proxy, withTool(schemaOf(...names))).finally(() => proxy.stop());
  };
  await send('record', 'a', 'c');
  expect((await send('replay', 'c', 'a')).text).toContain('recorded in the order a, c, now in the order c, a');
  expect((await send('replay', 'a', 'b', 'c')).outcome).toBe('missed');
  expect((await box.reprise(['accept', '1'])).code).toBe(0);
  expect([(await send('replay', 'a', 'b', 'c')).outcome, (await send('replay', 'a', 'c', 'b')).outcome]).toEqual([
    'replayed',
    'missed',
  ]);
});

test("the order cannot count in an import of pydantic-ai's, whose files have sorted keys", async () => {
  const box = await sandbox();
  const request = { method: 'POST', uri: 'https://api.openai.com/v1/chat/completions', headers: {} };
  const response = { status: { code: 200 }, headers: { 'content-type': ['application/json'] } };
  const reply = { choices: [{ message: { role: 'assistant', content: 'Yes' }, finish_reason: 'stop' }] };
  const body = withTool(schemaOf('answer', 'reasoning'));
  const files = {
    sorted: { request: { ...request, parsed_body: body }, response: { ...response, parsed_body: reply } },
    exact: {
      request: { ...request, body: JSON.stringify(body) },
      response: { ...response, body: { string: JSON.stringify(reply) } },
    },
  };
  const outcomes = [];
  for (const [cassette, interaction] of Object.entries(files)) {
    await box.reprise(['import', '--cassette', cassette, box.write('in.json', { interactions: [interaction] })]);
    outcomes.push(
      (await ask(await box.open('replay', { cassette }), withTool(schemaOf('reasoning', 'answer')))).outcome,
    );
  }
  expect(outcomes).toEqual(['replayed', 'missed']);
});

test('a header that chooses the model or the format counts, and one that describes the client does not', async () => {
  const header =
    (name, then, now, rest = { body: chat('Hi') }) =>
    (m) => {
      const value = m.either(then, now);
      return { ...rest, headers: value ? { [name]: value } : {} };
    };
  const each = (names) => Object.fromEntries(names.map((name) => [name, header(name, 'one', 'two')]));
  const report = { method: 'GET', path: '/other/report' };
  await expectAll('missed', {
    ...each(['ai-language-model-id', 'ai-model-id', 'x-portkey-provider', 'x-portkey-config', 'x-portkey-virtual-key']),
    ...each([
      'helicone-target-url',
      'x-litellm-tags',
      'custom-llm-provider',
      'cf-aig-byok-alias',
      'x-portkey-azure-resource-name',
    ]),
    'a dynamic route': header('cf-aig-metadata', 'free', 'paid', { body: chat('Hi', { model: 'dynamic/plans' }) }),
    accept: header('accept', 'text/csv', 'application/json', report),
    version: header('accept', 'application/json; version=1', 'application/json; version=2', report),
    language: header('accept-language', 'de', 'fr', report),
  });
  const config = (key) => JSON.stringify({ provider: 'openai', api_key: `sk-proj-${key.repeat(8)}` });
  await expectAll('replayed', {
    ...each(['x-stainless-os', 'x-portkey-trace-id', 'helicone-user-id', 'ai-o11y-request-id', 'cf-aig-metadata']),
    ...each(['sec-ch-ua-model', 'accept', 'accept-language']),
    'a config with a key in it': header('x-portkey-config', config('aB3dE9'), config('Zy8Xw1')),
    'any type': header('accept', 'application/json, text/plain, */*', '*/*', report),
    'a character set': header('accept', 'application/json; charset=utf-8', '*/*;q=0.8', report),
    'any language': header('accept-language', '*', '', report),
  });
});

test("bookkeeping and fresh ids are forgiven only in a request of that API's shape", async () => {
  const user = (path, rest) => (m) => ({
    path,
    body: { ...rest, user: m.either('ana', 'bob'), metadata: m.either('a', 'b') },
  });
  await expectAll('missed', {
    survey: user('/other/surveys/1/responses', { input: 'Fine' }),
    todo: user('/other/todos/completions', { prompt: 'Done?' }),
    mail: (m) => ({ path: '/other/v1/messages', body: { to: 'ana', metadata: m.either('a', 'b') } }),
    id: (m) => ({ path: '/other/surveys/1/responses', body: { input: m.ids[0] } }),
  });
  await expectAll('replayed', {
    responses: user('/other/v1/responses', { model: 'm', input: 'Hi' }),
    chat: user('/other/v1/chat/completions', chat('Hi')),
  });
});

test('a UUID is not fresh where a tool of the provider could look it up', async () => {
  const responses = (tool) => (m) => ({
    path: '/openai/v1/responses',
    body: { model: 'm', input: `Find ${m.ids[0]}`, tools: [tool] },
  });
  const running = (block) => (m) => ({
    path: '/anthropic/v1/messages',
    body: chat([{ role: 'user', content: [block, { type: 'text', text: m.ids[0] }] }], {
      tools: [{ type: 'code_execution_20250825', name: 'code_execution' }],
    }),
  });
  await expectAll('missed', {
    mcp: responses({ type: 'mcp', server_url: 'https://bank.test/mcp' }),
    connector: responses({ type: 'mcp', connector_id: 'connector_gmail' }),
    files: responses({ type: 'file_search', vector_store_ids: ['vs_1'] }),
    shell: responses({ type: 'shell', environment: { type: 'container_auto', file_ids: ['file-1'] } }),
    'a stored prompt': (m) => ({ path: '/openai/v1/responses', body: { input: m.ids[0], prompt: { id: 'pmpt_1' } } }),
    "a stored prompt's variable": (m) => ({
      path: '/openai/v1/responses',
      body: { input: 'Hi', prompt: { id: 'pmpt_1', variables: { order: m.ids[0] } } },
    }),
    'a stored agent': (m) => ({ body: chat(m.ids[0], { agent_id: 'ag_1' }) }),
    upload: running({ type: 'container_upload', file_id: 'file_1' }),
    anthropic: (m) => ({ path: '/anthropic/v1/messages', body: chat(m.ids[0], { mcp_servers: [{ name: 'bank' }] }) }),
    gemini: (m) => ({
      path: '/gemini/v1beta/models/flash:generateContent',
      body: { contents: [{ role: 'user', parts: [{ text: m.ids[0] }] }], tools: [{ fileSearch: {} }] },
    }),
  });
  await expectAll('replayed', {
    search: responses({ type: 'web_search' }),
    'an empty container': responses({ type: 'shell', environment: { type: 'container_auto' } }),
    'code with no files': running({ type: 'text', text: 'Run it' }),
    'a function of that name': responses({ type: 'function', name: 'file_search' }),
  });
});

test('rules apply to the fields of a form, and to no other field', async () => {
  const rules = [
    { ignorePath: 'metadata.trace' },
    { ignorePath: 'nonce' },
    { ignore: 'took (\\d+) ms' },
    { bind: 'order-\\w{4}' },
  ];
  const form = (fields) => (m) => ({ path: '/openai/v1/charges', body: String(new URLSearchParams(fields(m))) });
  const options = { replaying: { rules } };
  const noisy = (m) => ({ 'metadata[trace]': m.ids[0], nonce: m.ids[1], note: `took ${m.either(5, 9)} ms` });
  const order = (m) => `order-${m.either('ab12', 'cd34')}`;
  await expectAll(
    'replayed',
    { noisy: form(noisy), bound: (m) => ({ ...form(() => ({ id: order(m) }))(m), says: order(m) }) },
    options,
  );
  await expectAll(
    'missed',
    {
      amount: form((m) => ({ ...noisy(m), amount: m.either(5, 9) })),
      'another field': form((m) => ({ 'metadata[user]': m.either('a', 'b') })),
      'a sign': form((m) => ({ sum: m.either('1+1', '1 1') })),
    },
    options,
  );
});

test('a port is written back wherever it stands, and matches when the model quotes it', () => {
  const port = (m) => m.either(41234, 45678);
  const said = (m) => `{"port":${port(m)}} psql -p ${port(m)}, not 0.41234 or 141234`;
  return expectAll('replayed', {
    reply: (m) => ({ text: `db at localhost:${port(m)}`, says: said(m) }),
    history: (m) => ({
      body: chat([`db at localhost:${port(m)}`, said(m)].map((content) => ({ role: 'user', content }))),
    }),
  });
});

test('thousands of bound ids are each matched and written back', () => {
  const ids = (m) => Array.from({ length: 6000 }, (_, at) => `${m.either('a', 'b')}${at}x`);
  const all = (m) => ({
    body: afterTool(
      ids(m)
        .map((id) => `id=${id} (${id})`)
        .join('\n'),
    ),
    says: ids(m).join(' '),
  });
  return expectAll('replayed', { all }, { replaying: { rules: [{ bind: 'id=(\\w+)' }] } });
});
