import { brotliCompressSync, createGzip, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ask, CHAT, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { REPLIES } from '../support/providers.mjs';
import { rawRequest } from '../support/raw-client.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { zstd } from '../support/zstd.mjs';

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotliCompressSync],
  ['zstd', zstd],
  ['gzip, br', (bytes) => brotliCompressSync(gzipSync(bytes))],
])('%s goes upstream as it came, and is matched and stored as text (%#)', async (encoding, compress) => {
  const headers = { 'content-encoding': encoding };
  const [question, answer] = [chat('Hi'), completion('Squeezed')].map((body) =>
    compress(Buffer.from(JSON.stringify(body))),
  );
  const box = await sandbox((_, response) => response.writeHead(200, headers).end(answer));
  expect((await ask(await box.open('auto'), question, { headers })).said).toBe('Squeezed');
  expect(box.upstream.seen[0]).toMatchObject({ body: question, headers });
  expect((await ask(await box.open('replay'), chat('Hi'))).said).toBe('Squeezed');
  expect(Object.values(box.files())[0]).toContain('"content": "Squeezed"');
});

test('a compressed stream is relayed as it arrives', async () => {
  const { type, frames } = REPLIES.chat({ text: 'Hello', stream: true });
  const gzip = createGzip();
  const box = await sandbox((_, response) => {
    gzip.pipe(response.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' }));
    gzip.write(frames[0]);
    gzip.flush();
  });
  const leavesAt = () => void (gzip.writableEnded || gzip.end(frames.slice(1).join('')));
  expect((await rawRequest((await box.open('auto')).url + CHAT, { body: chat('Hi'), leavesAt })).text).toBe(
    frames.join(''),
  );
});

test('a compressed reply that is cut short is not saved', async () => {
  const cut = gzipSync(JSON.stringify(completion('Hello'))).subarray(0, -20);
  const box = await sandbox((_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(cut));
  const proxy = await box.open('auto');
  await expect(ask(proxy, chat('Hi'))).rejects.toThrow();
  expect((await proxy.stop()).unrecorded).toHaveLength(1);
});

test.each([
  ['broken JSON', '{"a": 1', '{"a":1'],
  ['bytes', Buffer.from([0xff, 1]), Buffer.from([0xfe, 1])],
  ['long numbers', '{"seed":9007199254740993}', '{"seed":9007199254740992}'],
  ['keys that look like references', '{"a":{"$same":"x"},"b":[{"$literal":1}]}', '{"a":{"$same":"x"},"b":[1]}'],
  ['null and nothing', 'null', undefined],
])('requests that differ in %s are told apart', async (_, recorded, other) => {
  const box = await sandbox((__, response) => sendJson(response, completion('Fine')));
  await ask(await box.open('auto'), recorded);
  const proxy = await box.open('replay');
  expect((await ask(proxy, other)).outcome).toBe('missed');
  expect((await ask(proxy, recorded)).outcome).toBe('replayed');
});

test.each([
  ['DELETE', 204],
  ['HEAD', 200],
  ['GET', 304],
  ['POST', 202],
])('%s with an empty %i is recorded and replayed', async (method, status) => {
  const box = await sandbox((_, response) => response.writeHead(status, { 'content-encoding': 'gzip' }).end());
  await ask(await box.open('auto'), undefined, { method, path: '/openai/v1/files/a' });
  const reply = await ask(await box.open('replay'), undefined, { method, path: '/openai/v1/files/a' });
  expect(reply).toMatchObject({ status, outcome: 'replayed', text: '' });
});

test('a header that is not ASCII keeps its bytes', async () => {
  const headers = { 'content-disposition': Buffer.from('attachment; filename="東京.txt"').toString('latin1') };
  const box = await sandbox((_, response) => response.writeHead(200, headers).end(Buffer.from('text')));
  for (const mode of ['auto', 'replay']) {
    const reply = await ask(await box.open(mode), undefined, { method: 'GET', path: '/openai/v1/files/a/content' });
    expect(reply.headers).toMatchObject(headers);
  }
});

test.each([
  { expect: '100-continue' },
  { 'transfer-encoding': 'chunked', 'content-type': 'not a type' },
  { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABk' },
])('a request with %o is served', async (headers) => {
  const box = await sandbox(echo);
  const reply = await rawRequest((await box.open('auto')).url + CHAT, { body: chat('Hi'), headers });
  expect(reply).toMatchObject({ outcome: 'recorded', text: expect.stringContaining('re: Hi') });
});
