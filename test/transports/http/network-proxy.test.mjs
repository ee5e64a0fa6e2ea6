import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { networkProxyFor } from '../../../src/upstream/network-proxy.ts';
import { ask, chat, completion, echo, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** A company's proxy. It answers plain requests itself, once `together` of them wait, and refuses tunnels. */
async function startGate(together = 1) {
  const seen = [];
  const waiting = [];
  const note = ({ method, url, headers }) => seen.push([method, url, headers['proxy-authorization']]);
  const server = createServer((request, response) => {
    note(request);
    if (waiting.push(response) >= together) for (const each of waiting.splice(0)) sendJson(each, completion('Gate'));
  }).on('connect', (request, socket) => {
    note(request);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, host: `127.0.0.1:${server.address().port}` };
}

test('HTTP_PROXY gets plain requests, side by side and with its password', async () => {
  const [box, gate] = await Promise.all([sandbox(echo), startGate(2)]);
  const proxy = await box.open('auto', { env: { http_proxy: `ana:p%40ss@${gate.host}` } });
  const replies = await Promise.all(['One', 'Two'].map((text) => ask(proxy, chat(text))));
  expect(replies.map(({ said }) => said)).toEqual(['Gate', 'Gate']);
  expect(gate.seen[0]).toEqual(['POST', `${box.upstream.url}/v1/chat/completions`, `Basic ${btoa('ana:p@ss')}`]);
});

test('HTTPS_PROXY is asked for a tunnel, and is named if it refuses', async () => {
  const [box, gate] = await Promise.all([sandbox(echo), startGate()]);
  const REPRISE_UPSTREAM = box.env.REPRISE_UPSTREAM.replaceAll('http:', 'https:');
  const reply = await ask(await box.open('auto', { env: { REPRISE_UPSTREAM, HTTPS_PROXY: gate.host } }), chat('Hi'));
  expect(gate.seen).toEqual([['CONNECT', new URL(box.upstream.url).host, undefined]]);
  expect(reply).toMatchObject({ status: 502, text: expect.stringMatching(/403.*HTTPS_PROXY/) });
});

test('a proxy that is no URL is named, and its password is not', async () => {
  const box = await sandbox(echo);
  const { text } = await ask(await box.open('auto', { env: { HTTP_PROXY: 'ana:hunter2@[gate' } }), chat('Hi'));
  expect(text).toContain('HTTP_PROXY is not a URL');
  expect(text).not.toContain('hunter2');
  expect(box.upstream.seen).toEqual([]);
});

test.each([
  ['NO_PROXY lists it', (host) => ({ HTTP_PROXY: host, NO_PROXY: 'localhost, 127.0.0.1' })],
  ['NO_PROXY is *', (host) => ({ HTTP_PROXY: host, no_proxy: '*' })],
  ['only HTTPS has a proxy', (host) => ({ HTTPS_PROXY: host })],
])('an upstream is called directly if %s', async (_, variables) => {
  const [box, gate] = await Promise.all([sandbox(echo), startGate()]);
  expect((await ask(await box.open('auto', { env: variables(gate.host) }), chat('Hi'))).said).toBe('re: Hi');
});

test.each([
  ['::1', false],
  ['[::1]', false],
  ['[::1]:8000', false],
  ['[::1]:9000', true],
  ['::2', true],
])('with NO_PROXY=%s, an upstream at [::1]:8000 is proxied: %s', (NO_PROXY, isProxied) => {
  const env = { HTTP_PROXY: '127.0.0.1:3128', NO_PROXY };
  expect(!!networkProxyFor(new URL('http://[::1]:8000'), env)).toBe(isProxied);
});

test.each([
  ['p%40ss', 'p@ss'],
  ['100%sure', '100%sure'],
])("the password %s in an upstream's URL is sent as %s", async (written, sent) => {
  const box = await sandbox(echo);
  const upstream = { openai: box.upstream.url.replace('//', `//ana:${written}@`) };
  expect((await ask(await box.open('auto', { upstream }), chat('Hi'))).outcome).toBe('recorded');
  expect(box.upstream.seen[0].headers.authorization).toBe(`Basic ${btoa(`ana:${sent}`)}`);
});
