import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../../../support/chat.mjs';
import { CLI, sandbox, startUpstream } from '../../../support/sandbox.mjs';

/** Like many agents, it swallows errors. */
const PRELUDE = `let base = process.env.REPRISE_URL;
const post = (path, body) => fetch(base + path, { method: 'POST', headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body) }).then((reply) => reply.json()).catch(() => ({}));
const model = (route = 'openai') => post('/' + route + '/v1/chat/completions', ${JSON.stringify(chat('hi'))});
const charge = () => post('/pay/charges', { cents: Number(process.env.CENTS ?? 500) });
const tool = (name) => post('/mcp/notes', { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: {} } });
`;

/** A project whose agent has been recorded in the cassette `shop`. */
async function project(agent, config = {}) {
  const box = await sandbox(echo);
  const pay = await startUpstream((_, response) => sendJson(response, { paid: true }));
  const notes = await startUpstream(({ json }, response) =>
    sendJson(response, { jsonrpc: '2.0', id: json.id, result: { content: [{ type: 'text', text: 'done' }] } }),
  );
  const upstream = { pay: pay.url, notes: notes.url, local: box.upstream.url };
  box.write('reprise.config.json', { upstream });
  box.write('agent.mjs', PRELUDE + agent);
  await box.reprise(['run', '--cassette', 'shop', '--', 'node', 'agent.mjs']);
  box.write('reprise.config.json', { upstream, ...config });
  /** `live` is how many calls each server got. */
  box.evaluate = async (flags = [], { env, command = ['node', 'agent.mjs'] } = {}) => {
    for (const { seen } of [box.upstream, pay, notes]) seen.length = 0;
    const words = ['eval', 'shop', '--json', '--trials', '2', ...flags, '--', ...command];
    const { code, stdout } = await box.reprise(words, { env });
    const posts = ({ seen }) => seen.filter(({ method }) => method === 'POST').length;
    return { code, ...JSON.parse(stdout), live: { model: posts(box.upstream), pay: posts(pay), notes: posts(notes) } };
  };
  return box;
}

test.each([
  [{}, 0, 0],
  [{ routeMode: { pay: 'replay' }, mcpMode: 'passthrough' }, 0, 2],
  [{ mode: 'record', routeMode: { pay: 'auto' } }, 0, 0],
  [{ routeMode: { pay: 'record' } }, 2, 0],
])('with the config %j, the models go live, with %i charges and %i tool calls', async (config, pay, notes) => {
  const box = await project(`await model(); await charge(); await tool('send'); await model('local');`, config);
  const before = box.files();
  expect(await box.evaluate()).toMatchObject({
    code: 0,
    live: { model: 4, pay, notes },
    spent: { calls: 4 + pay + notes },
  });
  expect(box.files()).toEqual(before);
});

test('a charge with no recording fails the trial, unless a flag lets it go live', async () => {
  const box = await project('await model(); await charge();');
  const env = { CENTS: '900' };
  const missed = await box.evaluate([], { env });
  expect(missed).toMatchObject({ code: 1, live: { pay: 0 } });
  expect(missed.cases[0].reasons[0]).toMatch(/^POST \/pay\/charges has no recording.*--route-mode pay=passthrough/);
  expect(await box.evaluate(['--route-mode', 'pay=passthrough'], { env })).toMatchObject({ code: 0, live: { pay: 2 } });
});

test("neither a test's own mode nor a proxy of the command's lets a charge go live", async () => {
  const box = await project(`base += '/t/' + (await post('/_reprise/takes', { cassette: 'shop', mode: 'record' })).id;
    await model(); await charge();`);
  expect(await box.evaluate()).toMatchObject({ code: 0, live: { model: 2, pay: 0 } });
  const command = ['node', CLI, 'run', '--', 'node', 'agent.mjs'];
  expect(await box.evaluate(['--trials', '1'], { command })).toMatchObject({ code: 3, live: { model: 0, pay: 0 } });
});

test('a scripted tool stays scripted, and a scripted model goes live', async () => {
  const script = { rules: [{ reply: 'faked' }], mcp: { notes: { tools: { send: { text: 'Not sent.' } } } } };
  const box = await project(
    `const hello = await fetch(base + '/mcp/notes', { method: 'POST', headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize',
        params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } } }) });
    await hello.text();
    const sent = await fetch(base + '/mcp/notes', { method: 'POST',
      headers: { 'content-type': 'application/json', 'mcp-session-id': hello.headers.get('mcp-session-id') },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'send', arguments: {} } }) });
    await model();
    process.exitCode = (await sent.text()).includes('Not sent.') ? 0 : 1;`,
    { script, mcpMode: 'passthrough' },
  );
  expect(await box.evaluate()).toMatchObject({ code: 0, live: { model: 2, notes: 0 } });
});

test('a model that is set to replay is not sent, and the eval does not pass', async () => {
  const box = await project('await model();', { routeMode: { openai: 'replay' } });
  expect(await box.evaluate()).toMatchObject({ code: 3, live: { model: 0 } });
  expect(await box.evaluate([], { command: [] })).toMatchObject({ code: 3, live: { model: 0 } });
});

test.each([
  ['calls of one trial that overlap', 'await Promise.all([model(), model(), model()]);', '1'],
  ['trials that overlap', 'await model();', '5'],
  ['live tools', `await model(); await charge(); await tool('send');`, '1'],
])('--max-live holds for %s', async (_, agent, concurrency) => {
  const box = await project(agent, { routeMode: { pay: 'passthrough' }, mcpMode: 'passthrough' });
  const flags = ['--max-live', '4', '--trials', '5', '--pass', '5', '--concurrency', concurrency];
  const { code, stopped, spent, live } = await box.evaluate(flags);
  expect([code, stopped, spent.calls]).toEqual([3, '--max-live allows 4 calls', 4]);
  expect(live.model + live.pay + live.notes).toBeLessThanOrEqual(4);
});

test("--max-live counts a command's calls and the embeddings together, and may be used up exactly", async () => {
  const box = await project('await model();');
  box.upstream.answer = ({ json }, response) =>
    sendJson(response, json.input ? { data: [{ embedding: [1] }, { embedding: [1] }] } : completion('Re: hi!'));
  const limited = (most) => box.evaluate(['--embeddings', 'openai:small', '--concurrency', '2', '--max-live', most]);
  expect(await limited('3')).toMatchObject({ code: 3, live: { model: 3 } });
  expect(await limited('4')).toMatchObject({ code: 0, live: { model: 4 } });
});

test('--max-live holds for shadow calls and their embeddings, beside calls that overlap', async () => {
  const box = await sandbox(({ json }, response) =>
    sendJson(response, json.input ? { data: [{ embedding: [1] }, { embedding: [1] }] } : completion(json.model)),
  );
  const proxy = await box.serve('passthrough', ['--shadow', 'next', '--embeddings', 'openai:small', '--max-live', '7']);
  await Promise.all(['a', 'b', 'c'].map((text) => ask(proxy, chat(text))));
  await proxy.stop();
  expect(box.upstream.seen).toHaveLength(7);
});
