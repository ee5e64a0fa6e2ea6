import { expect, test } from 'vitest';
import { summaryText } from '../../../src/app/index.ts';
import { everythingIn, madeUp } from '../../support/secrets.mjs';
import { httpClient, notesBox } from './raw-client.mjs';

const post = (proxy, body) =>
  fetch(proxy.mcpUrl('notes'), { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) });
const called = (box) =>
  box.upstream.seen.flatMap((seen) => (seen.method === 'POST' ? (seen.json.params?.name ?? seen.json.method) : []));

test("ids and progress tokens become the client's own, and its name and traces do not count", async () => {
  const box = await notesBox();
  await (await box.http('record')).call('slow', {}, { progressToken: 7, 'acme/trace': 'a' });
  const client = await box.http('replay', { hello: { name: 'other' }, client: { idOf: (number) => `id "${number}"` } });
  expect(await client.call('slow', undefined, { progressToken: 'p', traceparent: 'b' })).toBe('slept 30');
  expect(client.heard.slice(-2)).toMatchObject([{ params: { progressToken: 'p' } }, { id: 'id "2"' }]);
  expect(client.last.headers.get('x-reprise')).toBe('replayed');
});

test('an unknown method, an error and a batch are recorded and replayed, and pings need no recording', async () => {
  const box = await notesBox();
  const batch = [
    { jsonrpc: '2.0', id: 1, method: 'acme/odd', params: { n: 1 } },
    { jsonrpc: '2.0', id: 2, method: 'acme/none' },
  ];
  const recorded = await (await post((await box.http('record')).proxy, batch)).json();
  expect(recorded.toSorted((a, b) => a.id - b.id)).toMatchObject([
    { result: { got: { n: 1 } } },
    { error: { code: -32601 } },
  ]);
  const client = await box.http('replay');
  expect(await (await post(client.proxy, batch)).json()).toEqual(expect.arrayContaining(recorded));
  expect((await client.request('ping')).result).toEqual({});
  expect((await client.proxy.stop()).ok).toBe(true);
});

test.for([
  ['{ not json', -32700],
  ['{"jsonrpc":"2.0"}', -32600],
  ['[]', -32600],
])('%s gets a JSON-RPC error', async ([body, code]) => {
  const reply = await post(await (await notesBox()).open('replay'), body);
  expect([reply.status, (await reply.json()).error.code]).toEqual([400, code]);
});

test("the response waits for the client's answer, and another answer is a miss", async () => {
  const box = await notesBox();
  const recording = await box.http('record');
  expect(await recording.call('confirm', { what: 'pay' })).toBe('pay: accept');
  recording.action = 'decline';
  expect(await recording.call('confirm', { what: 'quit' })).toBe('quit: decline');
  const client = await box.http('replay');
  expect(await client.call('confirm', { what: 'pay' })).toBe('pay: accept');
  expect(await client.call('confirm', { what: 'quit' })).toMatch(/^! .*elicitation\/create answer/);
  expect((await client.proxy.stop()).ok).toBe(false);
});

/** Has two questions open at once, and answers the later first. */
async function payAndQuit(client) {
  const [{ hear }, questions, results] = [client, [], []];
  client.hear = (message) => (message.method ? questions.push(message) : hear(message));
  for (const what of ['pay', 'quit']) {
    results.push(client.call('consult', { what }));
    await expect.poll(() => questions.length, { interval: 5 }).toBe(results.length);
  }
  await client.send({ id: questions[1].id, result: { action: 'decline' } });
  await client.send({ id: questions[0].id, result: { action: 'accept' } });
  return Promise.all(results);
}

test('questions that were recorded under one id can be open at once', async () => {
  const box = await notesBox();
  const recording = await box.http('record');
  const other = await httpClient(recording.proxy.mcpUrl('notes')).hello();
  await recording.call('consult', { what: 'pay' });
  other.action = 'decline';
  await other.call('consult', { what: 'quit' });
  await recording.proxy.stop();

  expect(await payAndQuit(await box.http('replay'))).toEqual(['pay: accept', 'quit: decline']);
});

test("in auto, a live server's question is not taken for a replayed one that is still open", async () => {
  const box = await notesBox();
  const recording = await box.http('record');
  await recording.call('consult', { what: 'pay' });
  await recording.proxy.stop();

  expect(await payAndQuit(await box.http('auto'))).toEqual(['pay: accept', 'quit: decline']);
});

test('a question that the server gives up is cancelled under the id that the client has', async () => {
  const box = await notesBox();
  await (await box.http('record')).call('impatient');
  const client = await box.http('auto');
  client.hear = (message) => client.heard.push(message);
  await client.send({ id: 'call', method: 'tools/call', params: { name: 'impatient' } });
  const [question, cancellation] = client.heard.filter(({ method }) => method);
  expect(question.id).not.toBe('soon');
  expect(cancellation.params).toEqual({ requestId: question.id });
});

test('an answer is no longer replayed once its question has been recorded with other words', async () => {
  const state = {};
  const box = await notesBox(state);
  const confirm = async (mode, action) => {
    const client = Object.assign(await box.http(mode), { action });
    const result = await client.call('confirm', { what: 'pay' });
    await client.proxy.stop();
    return result;
  };
  await confirm('record', 'accept');
  await confirm('record', 'decline');
  expect(await confirm('replay', 'accept')).toBe('pay: accept');
  state.question = 'Cancel the payment?';
  await confirm('record', 'decline');
  expect(await confirm('replay', 'decline')).toBe('pay: decline');
  expect(await confirm('replay', 'accept')).toMatch(/^! .*elicitation\/create answer/);
});

test('a call that was cancelled has no response in replay either', async () => {
  const box = await notesBox();
  for (const mode of ['record', 'replay']) {
    const client = await box.http(mode);
    const { id } = client.request('tools/call', {
      name: 'slow',
      arguments: { ms: 60_000 },
      _meta: { progressToken: 1 },
    });
    await expect.poll(() => client.heard.at(-1).method).toBe('notifications/progress');
    await client.send({ method: 'notifications/cancelled', params: { requestId: id } });
    expect(await client.call('echo', { text: 'on' })).toBe('on');
    expect(client.heard.filter((message) => message.id === id)).toEqual([]);
    expect(await client.proxy.stop()).toMatchObject({ ok: true, unrecorded: [] });
  }
});

test('a changed argument is diagnosed, and a rule forgives it', async () => {
  const box = await notesBox();
  await (await box.http('record')).call('echo', { text: 'Dear Ana, hello', nonce: 'a' });
  const client = await box.http('replay');
  await client.call('echo', { text: 'Dear Bo, hello', nonce: 'a' });
  const text = summaryText(await client.proxy.stop());
  expect(text).toMatch(/MCP notes tools\/call echo\n {2}nearest: .*\.json\n/);
  expect(text).toContain('params.arguments.text\n    - Dear Ana, hello\n    + Dear Bo, hello');
  const ruled = await box.http('replay', { rules: [{ ignorePath: 'params.arguments.nonce' }] });
  expect(await ruled.call('echo', { text: 'Dear Ana, hello', nonce: 'b' })).toBe('Dear Ana, hello');
});

test('folders are written back, and a UUID in an argument names a thing', async () => {
  const box = await notesBox();
  const recording = await box.http('record', { root: '/Users/ana/shop' });
  await recording.call('echo', { text: '/Users/ana/shop/a.ts' });
  await recording.call('peek', { key: crypto.randomUUID() });
  const client = await box.http('replay', { root: '/builds/7/shop' });
  expect(await client.call('echo', { text: '/builds/7/shop/a.ts' })).toBe('/builds/7/shop/a.ts');
  expect(await client.call('peek', { key: crypto.randomUUID() })).toMatch(/^! /);
});

test('auto says the handshake again and goes on live, but not after a replayed write', async () => {
  const box = await notesBox();
  const calls = async (mode, ...names) => {
    const client = await box.http(mode);
    box.upstream.seen.length = 0;
    const results = [];
    for (const name of names) results.push(await client.call(name, { key: 'a', value: 'new', text: 'hi' }));
    return results;
  };
  await calls('auto', 'echo');
  expect(await calls('auto', 'echo', 'poke', 'peek')).toEqual(['hi', 'done', 'new']);
  expect(called(box)).toEqual(['initialize', 'notifications/initialized', 'poke', 'peek']);
  const [, , refused] = await calls('auto', 'echo', 'poke', 'total');
  expect(refused).toContain('Record it with --mode record: tools/call poke was replayed and is not marked read-only');
  expect(called(box)).toEqual([]);
  expect(await calls('replay', 'echo', 'poke', 'peek')).toEqual(['hi', 'done', 'new']);
});

test('recording the same again leaves the file alone, and a changed result replaces the old', async () => {
  const state = {};
  const box = await notesBox(state);
  const record = async (idOf) => {
    const client = await box.http('record', { client: { idOf } });
    for (const name of ['poke', 'confirm', 'peek']) await client.call(name, { key: name, value: 'v', what: 'w' });
    await client.proxy.stop();
    return box.files();
  };
  const first = await record();
  expect(await record((number) => number + 100)).toEqual(first);
  state.peek = 'changed';
  const [before, after] = [first, await record()].map((files) => JSON.parse(Object.values(files)[0]).exchanges);
  expect(after.map(({ id, channel }) => [id, channel])).toEqual(before.map(({ id, channel }) => [id, channel]));
  expect(JSON.stringify(after.at(-1).reply)).toContain('changed');
});

test('a token is added while recording, is never stored, and is not needed in replay', async () => {
  const box = await notesBox();
  const [token, open] = [madeUp('notes'), box.upstream.answer];
  box.upstream.answer = (request, response) =>
    request.headers.authorization === `Bearer ${token}`
      ? open(request, response)
      : response.writeHead(401, { 'www-authenticate': 'Bearer' }).end('{}');
  const bare = await box.open('record', { upstream: { notes: box.upstream.url } });
  const client = httpClient(bare.mcpUrl('notes'));
  await client.request('initialize', {});
  expect([client.last.status, client.last.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  expect((await bare.stop()).unrecorded[0]).toContain('--mcp-token notes=VARIABLE');

  const mcpToken = { notes: 'NOTES_ACCESS' };
  expect(await (await box.http('record', { mcpToken })).call('echo')).toContain('Set NOTES_ACCESS');
  const recording = await box.http('record', { mcpToken, env: { NOTES_ACCESS: token } });
  await recording.call('echo', { text: `it is ${token}` });
  await recording.call('echo', { text: 'plain' });
  expect(await (await box.http('replay', { mcpToken })).call('echo', { text: 'plain' })).toBe('plain');
  expect(everythingIn(box.cwd)).not.toContain(token);
});

test('a task that is over may be polled again, and auto never asks a live server about a replayed task', async () => {
  const box = await notesBox();
  const begin = async (mode) => {
    const client = await box.http(mode);
    const { taskId } = (await client.request('tools/call', { name: 'job', task: {} })).result.task;
    const ask = (method = 'tasks/get') => client.request(method, { taskId });
    return { client, ask, poll: async () => (await ask()).result.status };
  };
  const first = await begin('record');
  expect([await first.poll(), await first.poll()]).toEqual(['working', 'completed']);
  const { client, ask, poll } = await begin('auto');
  expect(await client.call('echo', { text: 'live' })).toBe('live');
  expect([await poll(), await poll(), await poll()]).toEqual(['working', 'completed', 'completed']);
  expect((await ask('tasks/result')).error.message).toContain('--mode record: the call that began the task');
});

test('credentials in arguments and _meta are not stored, and others match in their place', async () => {
  const box = await notesBox();
  const secrets = ['a', 'b', 'c', 'd'].map((name) => madeUp(name));
  for (const [mode, key, token] of [
    ['record', ...secrets],
    ['replay', ...secrets.slice(2)],
  ])
    expect(await (await box.http(mode)).call('echo', { text: 'hi', api_key: key }, { 'acme/authToken': token })).toBe(
      'hi',
    );
  for (const secret of secrets) expect(everythingIn(box.cwd)).not.toContain(secret);
});

test('a key is hidden in an earlier call once it comes as an argument', async () => {
  const [box, key] = [await notesBox(), madeUp('late')];
  for (const mode of ['record', 'replay']) {
    const client = await box.http(mode);
    expect(await client.call('echo', { text: key })).toBe(key);
    expect(await client.call('echo', { text: 'hi', api_key: key })).toBe('hi');
  }
  expect(everythingIn(box.cwd)).not.toContain(key);
});

test('a probe for the stateless era is refused at once if the server was recorded with a handshake', async () => {
  const box = await notesBox();
  await box.http('record');
  const proxy = await box.open('replay');
  expect((await httpClient(proxy.mcpUrl('notes')).request('server/discover')).error.code).toBe(-32601);
  expect((await proxy.stop()).ok).toBe(true);
});

test('under CI, a config file cannot make tools go live; --max-live counts their calls', async () => {
  const box = await notesBox();
  box.write('reprise.config.json', { mcpMode: 'passthrough' });
  expect(await (await box.http(undefined, { env: { CI: 'true' } })).call('echo')).toContain('has no recording');
  expect(called(box)).toEqual([]);
  const client = await box.http('record', { maxLive: 1 });
  expect([await client.call('echo', { text: 'a' }), await client.call('echo')]).toEqual([
    'a',
    expect.stringContaining('--max-live'),
  ]);
});
