import { rmSync } from 'node:fs';
import path from 'node:path';
import { createGateway, generateText } from 'ai';
import { expect, test } from 'vitest';
import { whyNotTwice } from '../../src/kit/evals/answers/eligibility.ts';
import { retarget } from '../../src/kit/evals/answers/retarget.ts';
import { CI, expectAll, LINUX, visit, WINDOWS } from '../match/machines.mjs';
import { intercepting, output } from '../server/intercept/clients.mjs';
import { ask, sendJson } from '../support/chat.mjs';
import { data, gateway, send, sse } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const PATH = '/vercel/v4/ai/language-model';
const MODEL = 'ai-language-model-id';
const headersOf = (stream = false) => ({ [MODEL]: 'openai/gpt-5', 'ai-language-model-streaming': String(stream) });
const user = (text, rest) => ({ role: 'user', content: [{ type: 'text', text, ...rest }] });
const asking = (prompt, rest) => ({ path: PATH, headers: headersOf(), body: { prompt, ...rest } });
const post = (proxy, prompt, stream) => ask(proxy, { prompt }, { path: PATH, headers: headersOf(stream) });
const eventsIn = ({ text }) => text.match(/^data: .*/gm).map((line) => JSON.parse(line.slice(6)));

/** Says which model was asked, in the form that was asked for. */
const model = ({ headers }, response) =>
  send(
    response,
    gateway({ text: `I am ${headers[MODEL]}`, stream: headers['ai-language-model-streaming'] === 'true' }),
  );

/** `results` are [id, tool, value]. */
const loop = (...results) => [
  user('Go'),
  {
    role: 'assistant',
    content: results
      .toSorted((a, b) => a[1].localeCompare(b[1]))
      .map(([toolCallId, toolName]) => ({ type: 'tool-call', toolCallId, toolName, input: {} })),
  },
  {
    role: 'tool',
    content: results.map(([toolCallId, toolName, value]) => ({
      type: 'tool-result',
      toolCallId,
      toolName,
      output: { type: 'json', value },
    })),
  },
];

test('a plain model name is recorded under --intercept, and replays with no key', async () => {
  const box = await sandbox(model);
  const source = `console.log((await (await import('ai')).generateText({ model: 'openai/gpt-5', prompt: 'Hi' })).text)`;
  const key = madeUp('gateway key');
  const recording = await intercepting(box, 'auto', { env: { AI_GATEWAY_API_KEY: key } });
  expect(await output(recording, source, { AI_GATEWAY_API_KEY: key })).toBe('I am openai/gpt-5\n');
  expect(await output(await intercepting(box, 'replay'), source)).toBe('I am openai/gpt-5\n');
  expect(box.upstream.seen).toMatchObject([
    { url: '/v3/ai/language-model', headers: { authorization: `Bearer ${key}` } },
  ]);
});

test('what cannot change the answer may differ, and its look-alikes may not', async () => {
  const options = (providerOptions) => asking([user('Hi')], { providerOptions });
  const mark = { providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } } };
  const [a, b] = [
    ['1', 'a', 'x'],
    ['2', 'b', 'y'],
  ];
  const withTool = (m, tool) =>
    asking([user(`Find ${m.ids[0]}`)], { tools: [{ type: 'provider', name: 't', ...tool }] });
  await expectAll('replayed', {
    "the SDK's version": (m) => asking([user('Hi')], { headers: { 'user-agent': m.either('ai/7.0.0', 'ai/7.1.0') } }),
    'user and tags': (m) => m.either(options({ gateway: { user: 'ana', tags: ['a'] } }), options(undefined)),
    'a cache mark': (m) => asking([user('Hi', m.either(mark, {}))]),
    defaults: (m) => asking([user('Hi')], m.either({ toolChoice: { type: 'auto' }, includeRawChunks: false }, {})),
    'call ids': (m) => asking(loop([m.either('call_a', 'call_b'), 'a', 'x'])),
    'the order of results': (m) => asking(m.either(loop(a, b), loop(b, a))),
    "this run's values in a result": (m) => asking(loop(['1', 'a', { url: `/orders/${m.ids[0]}`, at: +m.now }])),
    'an id beside web search': (m) => withTool(m, { id: 'openai.web_search', args: {} }),
  });
  await expectAll('missed', {
    model: (m) => ({ ...asking([user('Hi')]), headers: { [MODEL]: m.either('a/one', 'a/two') } }),
    routing: (m) => options({ gateway: { order: [m.either('bedrock', 'vertex')] } }),
    "another provider's tags": (m) => options({ other: { tags: [m.either('a', 'b')] } }),
    'a cache mark in a result': (m) => asking(loop(['1', 'a', m.either(mark, {})])),
    'swapped results': (m) => asking(m.either(loop(a, b), loop(['1', 'a', 'y'], ['2', 'b', 'x']))),
    "a file's URL": (m) =>
      asking([
        { role: 'user', content: [{ type: 'file', mediaType: 'image/png', data: `https://a.example/${m.ids[0]}` }] },
      ]),
    'an id beside file search': (m) => withTool(m, { id: 'openai.file_search', args: {} }),
    'an id beside hosted MCP': (m) =>
      asking([user(`Find ${m.ids[0]}`)], { providerOptions: { anthropic: { mcpServers: [{ name: 'crm' }] } } }),
    "another service's headers": (m) => ({ path: '/other/language-model', body: { headers: m.either('a', 'b') } }),
  });
});

test("a rule for one tool leaves the message's other results alone", async () => {
  const rules = [
    { tool: 'a', ignoreResult: true },
    { tool: 'b', ignorePath: 'took' },
  ];
  const both = (a, b) => asking(loop(['1', 'a', a], ['2', 'b', b]));
  const options = { recording: { rules }, replaying: { rules } };
  await expectAll('replayed', { ignored: (m) => both(m.either(1, 2), { took: m.either(1, 2) }) }, options);
  await expectAll('missed', { other: (m) => both(1, { total: m.either(1, 2) }) }, options);
});

test('each of two parallel calls is stored as one text, and gets the present folder', async () => {
  const box = await sandbox();
  const calls = (m) => ['a.ts', 'b.ts'].map((name) => ['read', { file: m.under(m.root, name) }]);
  const then = await visit(box, 'record', LINUX);
  box.upstream.answer = (_, response) =>
    send(response, gateway({ text: 'Let me read both.', calls: calls(then), stream: true }));
  await post(then.proxy, [user(`Read ${then.root}`)], true);

  const now = await visit(box, 'replay', WINDOWS);
  const events = eventsIn(await post(now.proxy, [user(`Read ${now.root}`)], true));
  const inputs = events
    .filter(({ type }) => type === 'tool-call')
    .map(({ toolCallId, input }) => [
      input,
      events.map(({ id, delta = '' }) => (id === toolCallId ? delta : '')).join(''),
    ]);
  expect(inputs).toEqual(calls(now).map(([, args]) => Array(2).fill(JSON.stringify(args))));
  const [first, second] = calls(then).map(([, args]) => JSON.stringify(args));
  const [file] = Object.values(box.files());
  expect(JSON.parse(file).exchanges[0].reply.texts).toEqual({
    text: 'Let me read both.',
    input: first,
    input2: second,
  });
});

test('reasoning, which may be signed, is replayed as it was and may come back', async () => {
  const thought = { type: 'reasoning', text: `Look in ${LINUX.root}/src` };
  const box = await sandbox((_, response) =>
    sendJson(response, { content: [thought, { ...thought, type: 'text' }], finishReason: 'stop' }),
  );
  for (const [mode, machine] of [
    ['record', LINUX],
    ['replay', CI],
  ]) {
    const { proxy, root } = await visit(box, mode, machine);
    const { content } = (await post(proxy, [user(`Fix ${root}`)])).json;
    expect(content.map(({ text }) => text)).toEqual([thought.text, `Look in ${root}/src`]);
    expect((await post(proxy, [user(`Fix ${root}`), { role: 'assistant', content }, user('Go')])).status).toBe(200);
  }
});

test('an answer that its provider broke off is not saved, though the gateway ends it', async () => {
  const box = await sandbox();
  const proxy = await box.open('auto');
  for (const finishReason of ['error', { unified: 'error' }, { unified: 'interrupted' }]) {
    box.upstream.answer = (_, response) => send(response, sse([data({ type: 'finish', finishReason })]));
    await post(proxy, [user('Hi')], true);
    box.upstream.answer = (_, response) => sendJson(response, { content: [], finishReason });
    await post(proxy, [user('Hi')]);
  }
  expect((await proxy.stop()).counts).toMatchObject({ recorded: 0, forwarded: 6 });
});

test("the credentials in a body are not written, and the name of the key's kind is no secret", async () => {
  const box = await sandbox(model);
  const [apiKey, header, own, token] = ['key', 'header', 'own key', 'token'].map((label) => madeUp(label));
  const proxy = await box.open('auto');
  await generateText({
    model: createGateway({ baseURL: `${proxy.baseUrl('vercel')}/v3/ai`, apiKey })('openai/gpt-5'),
    prompt: 'Where does the api-key go?',
    headers: { 'x-team-key': header },
    providerOptions: {
      gateway: { byok: { openai: [{ apiKey: own }] } },
      anthropic: { mcpServers: [{ authorizationToken: token }] },
    },
  });
  await proxy.stop();
  for (const secret of [apiKey, header, own, token]) expect(everythingIn(box.cwd)).not.toContain(secret);
  expect(everythingIn(box.dir)).toContain('Where does the api-key go?');
});

test.for([
  ['ai-gateway.vercel.sh', 'replayed'],
  ['ai-gateway.vercel.sh:8443', 'missed'],
])('a recording under the host %s is %s at the route', async ([host, outcome]) => {
  const box = await sandbox(model);
  const recording = await box.open('auto');
  await post(recording, [user('Hi')]);
  await recording.stop();
  const [[name, text]] = Object.entries(box.files());
  rmSync(path.join(box.dir, name));
  box.write('cassettes/default/v4-ai-language-model-0123456789ab.json', text.replace('"vercel"', `"${host}"`));
  expect((await post(await box.open('replay'), [user('Hi')])).outcome).toBe(outcome);
});

test.for([false, true])(
  'a recording without headers answers the model that its reply names, streamed: %s',
  async (stream) => {
    const box = await sandbox();
    const body = (text) => ({ prompt: [user(text)], includeRawChunks: stream ? false : undefined });
    const recording = await box.open('auto');
    for (const [text, originalModelId] of [['Named', 'openai/gpt-5'], ['Unnamed']]) {
      const ending = { finishReason: 'stop', providerMetadata: { gateway: { routing: { originalModelId } } } };
      box.upstream.answer = (_, response) =>
        stream
          ? send(response, sse([data({ type: 'finish', ...ending })]))
          : sendJson(response, { content: [], ...ending });
      await ask(recording, body(text), { path: PATH });
    }
    const proxy = await box.open('replay');
    const outcomeOf = async (text, changed) => {
      const headers = { ...headersOf(stream), 'ai-language-model-specification-version': '4', ...changed };
      return (await ask(proxy, body(text), { path: PATH, headers })).outcome;
    };
    expect(await outcomeOf('Named', { [MODEL]: 'openai/gpt-4o' })).toBe('missed');
    expect(await outcomeOf('Named', headersOf(!stream))).toBe('missed');
    expect(await outcomeOf('Unnamed')).toBe('missed');
    expect(await outcomeOf('Named')).toBe('replayed');
  },
);

test('shadow and eval put the other model into the header', async () => {
  const box = await sandbox(model);
  const served = await box.serve('auto', ['--shadow', 'a/shadow', '--shadow-gate', '0']);
  await post(served, [user('Hi')], true);
  await served.stop();
  const { stdout } = await box.reprise(
    ['eval', 'default', '--model', 'a/next', '--trials', '1', '--pass', '1', '--json'],
    {
      env: { AI_GATEWAY_API_KEY: 'a-key-of-the-user' },
    },
  );
  expect(stdout).toContain('I am a/next');
  const { seen } = box.upstream;
  expect(seen.map(({ headers }) => headers[MODEL])).toEqual(['openai/gpt-5', 'a/shadow', 'a/next']);
  for (const { json } of seen) expect(json).toEqual({ prompt: [user('Hi')] });
  expect(seen[2].headers).toMatchObject({
    authorization: 'Bearer a-key-of-the-user',
    'ai-gateway-protocol-version': '0.0.1',
  });
});

test('a request moves to the route with its headers, unless it uses what a provider stores', () => {
  const request = (rest) => ({
    method: 'POST',
    route: 'own',
    query: '',
    form: 'json',
    ...asking([user('Hi')], rest),
    path: '/x/v3/ai/language-model',
  });
  expect(retarget(request(), 'vercel:a/b')).toMatchObject({
    route: 'vercel',
    path: '/v3/ai/language-model',
    headers: { ...headersOf(), [MODEL]: 'a/b' },
  });
  const why = (openai, isOtherRoute) => whyNotTwice(request({ providerOptions: { openai } }), isOtherRoute);
  expect(why({ previousResponseId: 'resp_1' }, false)).toBeUndefined();
  expect(why({ previousResponseId: 'resp_1' }, true)).toContain('state');
  expect(why({ conversation: 'conv_1' }, false)).toContain('state');
});
