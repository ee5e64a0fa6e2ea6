import { expect, test } from 'vitest';
import { CHAT, chat, completion, sendJson } from '../support/chat.mjs';
import { rawRequest } from '../support/raw-client.mjs';
import { sandbox } from '../support/sandbox.mjs';

const PAGE = 'http://localhost:5173';
const ALLOWED = 'access-control-allow-origin';
const from = (origin, more) => ({ origin, 'sec-fetch-site': 'cross-site', ...more });
const post = (proxy, headers, text = 'Hi') => rawRequest(proxy.url + CHAT, { headers, body: chat(text) });
const asking = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization,x-a' };
const preflight = (proxy, path, origin) =>
  rawRequest(proxy.url + path, { method: 'OPTIONS', headers: from(origin, asking) });
const open = async (options) => {
  const box = await sandbox((_, response) => sendJson(response, completion('Hello'), 200, { [ALLOWED]: PAGE }));
  return [box, await box.open('auto', { allowOrigin: [PAGE], ...options })];
};

test('a named page records, and another can read that reply and a miss', async () => {
  const [box, proxy] = await open();
  expect(await preflight(proxy, CHAT, PAGE)).toMatchObject({
    status: 204,
    headers: { [ALLOWED]: PAGE, 'access-control-allow-headers': 'authorization,x-a' },
  });
  expect(await post(proxy, from(PAGE))).toMatchObject({ outcome: 'recorded', headers: { [ALLOWED]: PAGE } });
  expect(box.upstream.seen.map(({ method }) => method)).toEqual(['POST']);

  const replay = await box.open('replay', { allowOrigin: ['HTTPS://App.example:443/', 'tauri://localhost'] });
  const [app, desktop] = ['https://app.example', 'tauri://localhost'];
  expect(await post(replay, from(app))).toMatchObject({ outcome: 'replayed', headers: { [ALLOWED]: app } });
  expect(await post(replay, from(desktop), 'Bye')).toMatchObject({
    outcome: 'missed',
    headers: { [ALLOWED]: desktop },
  });
});

test('a look-alike of the origin, or a foreign Host, is refused', async () => {
  const [box, proxy] = await open();
  for (const origin of ['http://localhost:51730', 'https://localhost:5173', 'http://localhost', 'null']) {
    for (const { status, headers, text } of [await preflight(proxy, CHAT, origin), await post(proxy, from(origin))])
      expect([status, headers[ALLOWED], text]).toEqual([403, undefined, expect.stringContaining('--allow-origin')]);
  }
  expect((await post(proxy, from(PAGE, { host: 'page.example' }))).status).toBe(403);
  expect(box.upstream.seen).toEqual([]);
});

test('the page gets nothing but the routes, even with the token', async () => {
  const [, proxy] = await open({ token: 'a-token-for-tests' });
  const headers = from(PAGE, { 'x-reprise-token': 'a-token-for-tests' });
  const get = (path, more) => rawRequest(proxy.url + path, { method: 'GET', headers: { ...headers, ...more } });
  const replies = [await get(CHAT, { 'metadata-flavor': 'Google' })];
  for (const path of ['/_reprise/report', '/_reprise/takes', '/_reprise/', '/_reprise/api/cassettes', '/metrics'])
    replies.push(await get(path), await preflight(proxy, path, PAGE));
  for (const reply of replies) expect([reply.status, reply.headers[ALLOWED]]).toEqual([403, undefined]);
});

test.each(['*', 'null', 'localhost:5173', 'http://*.example.com', `${PAGE}/app`])('%s is no origin', async (origin) => {
  await expect(open({ allowOrigin: [origin] })).rejects.toThrow('one origin with no path or wildcard');
});
