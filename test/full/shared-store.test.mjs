import { rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { PASSWORD, startRedis } from '../support/redis.mjs';
import { sandbox } from '../support/sandbox.mjs';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });
const control = async (replica, method, path, body) =>
  (await ask(replica, body, { method, path: `/_reprise/takes${path}` })).json;
const at = (scope) => ({ path: scope + CHAT });

async function fleet(answer) {
  const [box, redis] = [await sandbox(answer), await startRedis()];
  const replicas = await Promise.all([0, 1].map(() => box.serve('auto', ['--store', redis.url])));
  const open = async (body) => `/t/${(await control(replicas[0], 'POST', '', { cassette: 'c', ...body })).id}`;
  return { box, redis, replicas, open };
}

test('replicas share the order of repeats, bindings, scripts and reports, and no secret', async () => {
  let count = 0;
  const { box, redis, replicas, open } = await fleet((_, response) => sendJson(response, completion(`${count++}`)));
  const numbers = Array.from({ length: 12 }, (_, index) => `${index}`);
  const inTurn = async (scope, list = numbers) => {
    const said = [];
    for (const index of list.keys()) said.push((await ask(replicas[index % 2], chat('again'), at(scope))).said);
    return said;
  };
  expect(await inTurn(await open())).toEqual(numbers);
  expect(await inTurn(await open({ mode: 'replay' }))).toEqual(numbers);
  expect(await inTurn('/c/c')).toEqual(numbers);
  const take = await open({ mode: 'replay' });
  const atOnce = await Promise.all(numbers.map((_, index) => ask(replicas[index % 2], chat('again'), at(take))));
  expect(atOnce.map(({ said }) => said).sort((a, b) => a - b)).toEqual(numbers);
  expect((await ask(replicas[0], chat('again'), at(take))).outcome).toBe('missed');
  expect((await control(replicas[1], 'GET', `${take.slice(2)}/trajectory`)).turns).toHaveLength(13);
  const report = await control(replicas[1], 'DELETE', take.slice(2));
  expect(report).toMatchObject({ ok: false, counts: { replayed: 12, missed: 1 }, causes: [{ reason: 'used-up' }] });
  expect((await ask(replicas[0], chat('again'), at(take))).status).toBe(404);
  expect(count).toBe(12);

  const script = { rules: [{ replies: ['a', 'b', 'c'] }] };
  expect(await inTurn(await open({ script }), [1, 2, 3])).toEqual(['a', 'b', 'c']);

  const [first, second, key] = [
    crypto.randomUUID(),
    crypto.randomUUID(),
    `k${crypto.randomUUID().replaceAll('-', '')}`,
  ];
  box.upstream.answer = (_, response) => sendJson(response, completion(`${first} ${key}`));
  const talk = async (scope, id) => {
    const options = { ...at(scope), headers: { authorization: `Bearer ${key}` } };
    await ask(replicas[0], chat(`Order ${id}`), options);
    return (await ask(replicas[1], chat([user('Hi'), assistant('Yes'), user('Which?')]), options)).said;
  };
  await talk(await open(), first);
  expect(await talk(await open({ mode: 'replay' }), second)).toContain(second);
  expect(redis.written()).toContain('Which?');
  expect(redis.written()).not.toContain(key);
});

test('a killed replica loses no answer, even of a stream that was still open', async () => {
  const { box, replicas } = await fleet(echo);
  await ask(replicas[0], chat('whole'));
  box.upstream.answer = (_, response) => {
    const chunk = { choices: [{ index: 0, delta: { content: 'streamed' }, finish_reason: 'stop' }] };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  };
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(chat('open', { stream: true })),
  };
  await (await fetch(replicas[0].url + CHAT, request)).body.getReader().read();
  await replicas[0].stop('SIGKILL');
  expect(await ask(replicas[1], chat('whole'))).toMatchObject({ outcome: 'replayed', said: 're: whole' });
  await eventually(() =>
    expect(box.reprise(['show', '--store', replicas[1].child.spawnargs.at(-1)])).resolves.toMatchObject({
      stdout: expect.stringContaining('streamed'),
    }),
  );
});

test('with Redis down nothing goes live, and the replicas recover', async () => {
  const { box, redis, replicas, open } = await fleet(echo);
  const take = await open();
  await ask(replicas[0], chat('before'));
  await redis.kill();
  for (const scope of ['', take]) {
    const { status, text } = await ask(replicas[0], chat('during'), at(scope));
    expect([status, text]).toEqual([503, expect.stringMatching(/The store redis:127.0.0.1:\d+\/0 cannot be used/)]);
  }
  expect((await fetch(`${replicas[0].url}/readyz`)).status).toBe(503);
  expect(box.upstream.seen).toHaveLength(1);
  await redis.start();
  for (const { url } of replicas) await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200));
  expect((await ask(replicas[1], chat('before'))).outcome).toBe('replayed');
  expect((await ask(replicas[0], chat('after'), at(take))).outcome).toBe('recorded');
  expect((await control(replicas[1], 'DELETE', take.slice(2))).counts).toMatchObject({ recorded: 1, failed: 1 });
  expect((await replicas[0].stop()).stderr).not.toContain(PASSWORD);
});

test('one replica serves an MCP server of a take, and another says so', async () => {
  const { replicas, open } = await fleet(echo);
  const path = `${await open({ mode: 'replay' })}/mcp/files`;
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  expect((await ask(replicas[0], ping, { path })).text).toContain('jsonrpc');
  expect((await ask(replicas[1], ping, { path })).text).toContain('another replica serves the MCP server files');
  expect((await control(replicas[1], 'DELETE', `/${path.split('/')[2]}`)).unrecorded).toEqual([]);
});

test('push and pull keep every byte, and replace only when told to', async () => {
  const [box, { url: store }] = [await sandbox(echo), await startRedis()];
  const move = async (...words) => JSON.parse((await box.reprise([...words, '--json', '--store', store])).stdout);
  const proxy = await box.open('auto');
  await ask(proxy, chat('hello'));
  await proxy.stop();
  const [[name, text]] = Object.entries(box.files());
  const saved = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect((await move('push')).added).toEqual([name]);
  box.write(`cassettes/${name}`, saved);
  expect((await move('push')).differing).toEqual([name]);
  expect((await move('push', '--replace')).replaced).toEqual([name]);
  rmSync(box.dir, { recursive: true });
  expect((await ask(await box.open('replay', { store }), chat('hello'))).said).toBe('re: hello');
  await move('pull');
  expect(box.files()).toEqual({ [name]: saved });
});
