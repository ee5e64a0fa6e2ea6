import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ask, CHAT, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { rawRequest } from '../support/raw-client.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';

const TOKEN = 'a-token-for-tests';
const post = (proxy, headers, path = CHAT) => rawRequest(proxy.url + path, { headers, body: chat('Hi') });
const report = (proxy, headers) => rawRequest(`${proxy.url}/_reprise/report`, { method: 'GET', headers });

test.each([
  [{}, 200],
  [{ host: 'localhost:4747' }, 200],
  [{ host: '[::1]:4747' }, 200],
  [{ host: 'host.docker.internal:4747' }, 200],
  [{ host: 'localhost:1', origin: 'http://localhost:1', 'sec-fetch-site': 'same-origin' }, 200],
  [{ host: 'page.example' }, 403],
  [{ host: '127.0.0.1.page.example' }, 403],
  [{ host: 'localhost.page.example:4747' }, 403],
  [{ origin: 'https://page.example' }, 403],
  [{ origin: 'http://127.0.0.1:1' }, 403],
  [{ origin: 'null' }, 403],
  [{ 'sec-fetch-site': 'cross-site' }, 403],
])('on loopback, %j gets %i', async (headers, status) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  expect(proxy.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect([(await post(proxy, headers)).status, (await report(proxy, headers)).status]).toEqual([status, status]);
  expect(box.upstream.seen).toHaveLength(status === 200 ? 1 : 0);
});

test('beyond loopback, any Host may call, but the control API and web pages need the token', async () => {
  const box = await sandbox(echo);
  let proxy = await box.open('auto', { host: '0.0.0.0', token: TOKEN });
  const page = { host: 'page.example:4747', origin: 'http://page.example:4747' };
  const replies = [
    await post(proxy, { host: 'reprise:4747' }),
    await rawRequest(`${proxy.url}/readyz`, { method: 'GET' }),
    await report(proxy, { 'x-reprise-token': TOKEN }),
    await report(proxy, { authorization: `Bearer ${TOKEN}` }),
    await report(proxy),
    await report(proxy, { 'x-reprise-token': 'wrong' }),
    await post(proxy, page),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200, 403, 403, 403]);
  proxy = await box.open('auto', { host: '0.0.0.0' });
  expect(await report(proxy)).toMatchObject({ status: 403, text: expect.stringContaining('REPRISE_TOKEN') });
});

test("beyond loopback, the proxy's own credentials need the token, which the upstream never gets", async () => {
  const box = await sandbox(echo);
  const upstream = { openai: box.upstream.url.replace('//', '//ana:secret@') };
  const proxy = await box.open('passthrough', { host: '0.0.0.0', token: TOKEN, upstream });
  expect((await post(proxy)).status).toBe(403);
  await post(proxy, { 'x-reprise-token': TOKEN });
  await post(proxy, { authorization: `Bearer ${TOKEN}` });
  const sent = box.upstream.seen.map(({ headers }) => headers);
  expect(sent.map(({ authorization }) => authorization)).toEqual(Array(2).fill(`Basic ${btoa('ana:secret')}`));
  expect(JSON.stringify(sent)).not.toContain(TOKEN);
});

test('no request can choose the upstream', async () => {
  const box = await sandbox(echo);
  const other = await startUpstream(echo);
  const { host } = new URL(other.url);
  const proxy = await box.open('passthrough');
  for (const path of [`${other.url}${CHAT}`, `//${host}/v1`, `/openai//${host}/v1`, `/openai/@${host}`, CHAT]) {
    await new Promise((resolve) => {
      const options = { method: 'POST', path, agent: false, headers: { host, 'x-forwarded-host': host } };
      request(proxy.url, options, (reply) => reply.resume().on('end', resolve)).end(JSON.stringify(chat('Hi')));
    });
  }
  expect([box.upstream.seen.length, other.seen.length]).toEqual([3, 0]);
});

test.each(['..%2Fout', '%2Fout', 'a%2F..%2F..%2Fout', '%E0%A4'])('the cassette %s fails the run', async (name) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  expect(await post(proxy, {}, `/c/${name}${CHAT}`)).toMatchObject({ headers: { 'x-reprise-error': 'bad_request' } });
  expect((await proxy.stop()).ok).toBe(false);
  expect(readdirSync(box.cwd)).toEqual([]);
});

const nested = (depth) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
const BIG = Buffer.alloc(2 ** 20 + 1, 'a');

test.each([
  ['a large body', BIG, {}, 413, '--max-body-mb'],
  ['a large body of unstated length', BIG, { 'transfer-encoding': 'chunked' }, 413, '--max-body-mb'],
  ['a body that unpacks large', gzipSync(BIG), { 'content-encoding': 'gzip' }, 413, '--max-body-mb'],
  ['a broken compressed body', 'no', { 'content-encoding': 'gzip' }, 400, 'decompressed'],
  ['JSON 513 deep', nested(513), {}, 400, '--max-depth'],
  ['JSON 200,000 deep', nested(200_000), {}, 400, '--max-depth'],
])('%s is refused, fails the run and leaves the proxy working', async (_, body, headers, status, advice) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { maxBodyMb: 1 });
  const sent = { 'content-type': 'application/json', connection: 'keep-alive', ...headers };
  const reply = await rawRequest(proxy.url + CHAT, { body, headers: sent });
  expect(reply).toMatchObject({ status, outcome: 'failed', text: expect.stringContaining(advice) });
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('recorded');
  expect(box.upstream.seen).toHaveLength(1);
  expect((await proxy.stop()).ok).toBe(false);
});

// In a new process, as code that has not been optimised yet takes the most stack.
test('JSON at the highest --max-depth records, replays and misses', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Fine')));
  const objects = (value) => `${'{"a":'.repeat(1000)}${value}${'}'.repeat(1000)}`;
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const served = await box.serve(mode, ['--max-depth', '1000']);
    for (const body of [objects(1), nested(1000)]) expect((await ask(served, body)).outcome).toBe(outcome);
    if (mode === 'replay') expect((await ask(served, objects(2))).outcome).toBe('missed');
    await served.stop();
  }
  await expect(box.open('replay', { maxDepth: 1001 })).rejects.toThrow('1000');
});
