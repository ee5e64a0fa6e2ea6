import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { ask, chat, completion, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const SECRET = 'q7Zk2Lm9Xv4Rt8Bn3Wc6HypD5sA1';
const KEPT = {
  'x-litellm-response-cost': '0.00042',
  'x-amzn-bedrock-input-token-count': '10',
  'x-next-page-token': 'c2Vjb25kLXBhZ2Utb2YtdGVu',
  'x-shop.region': 'eu',
  'x-delivery-date': '2031-01-02',
  'x-project-status': 'open',
  'access-control-allow-credentials': 'true',
};
const DROPPED = {
  'set-cookie': 'session=gone-1',
  'x-auth-token': 'gone-2',
  'openai-organization': 'gone-3',
  'anthropic-organization-id': 'gone-4',
  'llm_provider-openai-project': 'gone-5',
  'x-ratelimit-remaining-tokens': 'gone-6',
  'cf-ray': 'gone-7',
  'alt-svc': 'gone-8',
};
const ALL = { ...KEPT, ...DROPPED };
const disk = (box) => Object.values(box.files()).join('');

function expectFiltered(box, headers) {
  expect(headers).toMatchObject(KEPT);
  expect(disk(box)).not.toMatch(/gone-\d|"(?:date|connection|upgrade|sec-websocket-accept)"/);
}

test('a replay has the headers of its reply, with secrets hidden', async () => {
  const headers = { ...ALL, 'x-debug': `used ${SECRET}` };
  const box = await sandbox((_, response) => sendJson(response, completion('Hello'), 200, headers));
  await ask(await box.open('auto', { env: { SHOP_TOKEN: SECRET } }), chat('Hi'));
  const replayed = await ask(await box.open('replay'), chat('Hi'));
  expectFiltered(box, replayed.headers);
  expect(replayed.headers['x-debug']).toBe('used REDACTED__SHOP_TOKEN__');
  expect((await box.reprise(['check'])).code).toBe(0);
});

test("so has a WebSocket's handshake", async () => {
  const box = await sandbox();
  const server = new WebSocketServer({ server: box.upstream.server });
  onTestFinished(() => server.close());
  server.on('headers', (lines) => lines.push(...Object.entries(ALL).map((pair) => pair.join(': '))));
  server.on('connection', (socket) => socket.close(1000));
  async function handshake(mode) {
    const socket = new WebSocket(`${(await box.open(mode)).url}/openai/feed`);
    const [[{ headers }]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'close')]);
    return headers;
  }
  await handshake('auto');
  expectFiltered(box, await handshake('replay'));
});

test('and an import, whatever else its file lists as a header', async () => {
  const box = await sandbox();
  const listed = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));
  const headers = listed({
    ...ALL,
    ':status': '200',
    'x-note': '→',
    'Content-Length': '1',
    'Transfer-Encoding': 'chunked',
  });
  const entry = {
    startedDateTime: '2026-01-02T03:04:05Z',
    request: { method: 'GET', url: `${box.upstream.url}/v1/files`, headers: [] },
    response: { status: 200, headers, content: { mimeType: 'application/json', text: '{"data":[]}' } },
  };
  const env = { REPRISE_UPSTREAM: `openai=${box.upstream.url}` };
  await box.reprise(['import', box.write('a.har', { log: { entries: [entry] } }), '--cassette', 'default'], { env });
  const replayed = await ask(await box.open('replay'), undefined, { method: 'GET', path: '/openai/v1/files' });
  expect(replayed.json).toEqual({ data: [] });
  expectFiltered(box, replayed.headers);
});

const IDS = ['550e8400-e29b-41d4-a716-446655440000', '6ba7b810-9dad-41d1-80b4-00c04fd430c8'];

test.each([
  ['stays with a body that is as it came', 'Hello', false, 'abc'],
  ['goes if the body was redacted', SECRET, false, undefined],
  ['goes if an id was written back', IDS[0], false, undefined],
  ['goes if the body was decompressed', 'Hello', true, undefined],
])('a checksum %s', async (_, text, isZipped, expected) => {
  const body = JSON.stringify(completion(text));
  const headers = { 'content-md5': 'abc', ...(isZipped && { 'content-encoding': 'gzip' }) };
  const box = await sandbox((_, response) => response.writeHead(200, headers).end(isZipped ? gzipSync(body) : body));
  await ask(await box.open('auto', { env: { SHOP_TOKEN: SECRET } }), chat(`Run ${IDS[0]}`));
  const replayed = await ask(await box.open('replay'), chat(`Run ${IDS[1]}`));
  expect([replayed.outcome, replayed.headers['content-md5']]).toEqual(['replayed', expected]);
});

test("this run's id is written back into a header", async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Hello'), 200, { 'x-job': IDS[0] }));
  await ask(await box.open('auto'), chat(`Run ${IDS[0]}`));
  expect((await ask(await box.open('replay'), chat(`Run ${IDS[1]}`))).headers['x-job']).toBe(IDS[1]);
});

test('a reply that differs only in its headers leaves its file alone', async () => {
  let count = 0;
  const headers = () => ({ 'x-litellm-response-cost': ++count, etag: `"${count}"`, 'content-security-policy': count });
  const box = await sandbox((_, response) => sendJson(response, completion('Hello'), 200, headers()));
  await ask(await box.open('auto'), chat('Hi'));
  const again = await box.open('record');
  const before = box.files();
  await ask(again, chat('Hi'));
  expect((await again.stop()).unchanged).toBe(1);
  expect(box.files()).toEqual(before);
});
