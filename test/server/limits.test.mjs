import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { Recorder } from '../../src/take/recorder.ts';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { data } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';

const MB = 2 ** 20;
const SMALL_HEAP = { env: { NODE_OPTIONS: '--max-old-space-size=96' } };
const eventually = (check) => vi.waitFor(check, { timeout: 15_000, interval: 20 });
const codeOf = ({ status, headers }) => `${status} ${headers['x-reprise-error']}`;

function begin(url, headers) {
  const sent = request(url, { method: 'POST', agent: false, headers }).on('error', () => {});
  onTestFinished(() => void sent.destroy());
  return sent;
}

test('past --max-concurrent a request is refused in its own dialect, until another has ended', async () => {
  const waiting = [];
  const box = await sandbox((...args) => waiting.push(() => echo(...args)));
  const proxy = await box.open('auto', { maxConcurrent: 2 });
  const first = ['a', 'b'].map((text) => ask(proxy, chat(text)));
  await eventually(() => expect(waiting).toHaveLength(2));

  const refused = await ask(proxy, chat('c'), { path: '/anthropic/v1/messages' });
  expect(codeOf(refused)).toBe('503 overloaded');
  expect(refused.json).toMatchObject({
    type: 'error',
    error: { message: expect.stringContaining('--max-concurrent') },
  });
  expect((await fetch(`${proxy.url}/livez`)).status).toBe(200);

  for (const answer of waiting) answer();
  expect((await Promise.all(first)).map(({ said }) => said)).toEqual(['re: a', 're: b']);
  box.upstream.answer = echo;
  expect((await ask(proxy, chat('c'))).said).toBe('re: c');
  expect((await proxy.stop()).ok).toBe(false);
});

test('a call that goes on after its client has left keeps its place', async () => {
  const waiting = [];
  const box = await sandbox((...args) => waiting.push(() => echo(...args)));
  const proxy = await box.open('auto', { maxConcurrent: 1 });
  const sent = begin(proxy.url + CHAT).end(JSON.stringify(chat('a')));
  await eventually(() => expect(waiting).toHaveLength(1));
  sent.destroy();
  await sleep(50);
  expect(codeOf(await ask(proxy, chat('b')))).toBe('503 overloaded');
  waiting[0]();
  box.upstream.answer = echo;
  await eventually(async () => expect((await ask(proxy, chat('b'))).status).toBe(200));
});

const HEAD = `POST ${CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2\r\n\r\n`;
const raw = (text) => (proxy) => {
  const socket = connect(new URL(proxy.url).port, '127.0.0.1').on('error', () => {});
  socket.write(text);
  return () => socket.destroy();
};
const twoSockets = (proxy) => {
  const sockets = [1, 2].map(() => new WebSocket(`${proxy.url}/openai/live`).on('error', () => {}));
  return () => sockets.map((socket) => socket.terminate());
};

test.each([
  ['pipelined requests, one of them unfinished', raw(`${HEAD}{}${HEAD}{`)],
  ['WebSockets', twoSockets],
])('%s give their places back when the connection breaks', async (_, occupy) => {
  const box = await sandbox((asked, response) => asked.json.messages && echo(asked, response));
  const sockets = new WebSocketServer({ server: box.upstream.server });
  const proxy = await box.open('passthrough', { maxConcurrent: 2 });
  const leave = occupy(proxy);
  await eventually(() => expect(box.upstream.seen.length + sockets.clients.size / 2).toBe(1));
  expect((await ask(proxy, chat('a'))).status).toBe(503);
  leave();
  await eventually(async () => {
    const both = await Promise.all(['a', 'b'].map((text) => ask(proxy, chat(text))));
    expect(both.map(({ status }) => status)).toEqual([200, 200]);
  });
});

test('with little memory, what does not fit is refused and the proxy goes on', async () => {
  const box = await sandbox(echo);
  const proxy = await box.serve('auto', [], SMALL_HEAP);
  const tooMuch = [
    [chat('a'.repeat(10 * MB)), 'is too large for 96 MB'],
    [chat(Array(300_000).fill({})), 'too many values'],
    [chat('/tmp/a/b '.repeat(200_000)), 'too many values'],
  ];
  for (const [body, words] of tooMuch) {
    const reply = await ask(proxy, body);
    expect(codeOf(reply)).toBe('413 body_too_large');
    expect(reply.json.error.message).toContain(words);
  }

  const [bomb, headers] = [gzipSync(Buffer.alloc(50 * MB)), { 'content-encoding': 'gzip' }];
  for (const reply of await Promise.all(Array.from({ length: 20 }, () => ask(proxy, bomb, { headers }))))
    expect(codeOf(reply)).toMatch(/413 body_too_large|503 overloaded/);
  const layered = await ask(proxy, bomb, { headers: { 'content-encoding': Array(500).fill('br').join() } });
  expect(layered.json.error.message).toContain('more than 3 encodings');

  // None of these ends, and together they are more than a quarter of the heap.
  const uploads = Array.from({ length: 6 }, () => begin(proxy.url + CHAT));
  for (const upload of uploads) upload.write(Buffer.alloc(5 * MB, ' '));
  const [refusal] = await Promise.any(uploads.map((upload) => once(upload, 'response')));
  expect(refusal.headers['x-reprise-error']).toBe('overloaded');
  for (const upload of uploads) upload.destroy();

  await eventually(async () => expect((await ask(proxy, chat('a'.repeat(MB)))).outcome).toBe('recorded'));
  expect(box.upstream.seen).toHaveLength(1);
  expect((await proxy.stop()).code).toBe(1);
});

test.each([
  ['passthrough', {}],
  ['auto', { maxBodyMb: 1 }],
])('in %s %j, a reply that is not saved waits for a client that does not read', async (mode, options) => {
  const chunk = Buffer.alloc(MB, 'a');
  let sentMb = 0;
  const box = await sandbox(async (_, response) => {
    for (; sentMb < 100; sentMb++) if (!response.write(chunk)) await once(response, 'drain');
    response.end();
  });
  const proxy = await box.open(mode, options);
  const [response] = await once(begin(`${proxy.url}/openai/file`).end(), 'response');
  for (let before = -1; before < sentMb; await sleep(100)) before = sentMb;
  expect(sentMb).toBeLessThan(50);
  let size = 0;
  for await (const { length } of response) size += length;
  expect(size).toBe(100 * MB);
});

test('a stream that marks every chunk as the last is saved whole, and not once for each', async () => {
  const draft = vi.spyOn(Recorder.prototype, 'draft');
  onTestFinished(() => draft.mockRestore());
  const box = await sandbox(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let number = 0; number < 2000; number++) {
      const choices = [{ index: 0, delta: { content: ` ${number}` }, finish_reason: 'stop' }];
      await new Promise((resolve) => response.write(data({ choices }), () => setImmediate(resolve)));
    }
    response.end();
  });
  const live = await ask(await box.open('auto'), chat('Count'));
  expect(live.text.match(/\d+(?="\})/g).map(Number)).toEqual([...Array(2000).keys()]);
  expect(draft.mock.calls.length).toBeLessThan(500);
  expect((await ask(await box.open('replay'), chat('Count'))).text).toBe(live.text);
});

test('a take that has had too many exchanges still answers, but gives no partial trajectory', async () => {
  const proxy = await (await sandbox(echo)).open('auto');
  const take = await (await fetch(`${proxy.url}/_reprise/takes`, { method: 'POST', body: '{"cassette":"a"}' })).json();
  await ask(take, chat('Hi'));
  const inside = proxy.run.takes.get(take.id);
  const [exchange] = inside.journal;
  for (let count = 1; count < 20_000; count++) inside.note(exchange);
  expect((await ask(take, chat('Bye'))).said).toBe('re: Bye');
  const reply = await fetch(`${proxy.url}/_reprise/takes/${take.id}/trajectory`);
  expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining('more than 20000 exchanges')]);
});

test('recording stops with a refusal before the heap is full, and what was answered is in its files', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('fine')));
  const proxy = await box.serve('auto', [], SMALL_HEAP);
  let [reply, count] = [undefined, 0];
  do reply = await ask(proxy, chat(`${count++} ${'é→ word '.repeat(200_000)}`));
  while (reply.outcome === 'recorded');
  expect(codeOf(reply)).toBe('503 overloaded');
  expect(reply.json.error.message).toContain('Memory is nearly full');
  expect((await proxy.stop()).code).toBe(1);
  expect(count).toBeGreaterThan(2);
  expect(Object.keys(box.files())).toHaveLength(count - 1);
});

test('a cassette that does not fit in memory is refused, and what has been read still replays', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('word '.repeat(200_000))));
  const recorder = await box.open('auto');
  await ask(recorder, chat('Hi'));
  await recorder.stop();
  const [text] = Object.values(box.files());
  for (let copy = 0; copy < 120; copy++) box.write(`cassettes/default/${copy}.json`, text.replace('"Hi"', `"${copy}"`));
  const proxy = await box.serve('replay', [], SMALL_HEAP);
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('replayed');
  const reply = await ask(proxy, chat('Bye'));
  expect(codeOf(reply)).toBe('503 overloaded');
  expect(reply.json.error.message).toMatch(/no memory left to read .*\d+\.json.*--max-old-space-size/);
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('replayed');
  expect((await proxy.stop()).code).toBe(1);
});

test('a journal whose file does not fit in memory is kept, with advice on memory', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('word')));
  const recorder = await box.open('auto');
  await ask(recorder, chat('Hi'));
  await recorder.stop();
  const [[name, text]] = Object.entries(box.files());
  const proxy = await box.serve('auto', [], SMALL_HEAP);
  box.upstream.answer = (_, response) => {
    box.write(`cassettes/${name}`, text + ' '.repeat(40_000_000));
    sendJson(response, completion('word'));
  };
  expect((await ask(proxy, chat([user('Hi'), assistant('word'), user('More')]))).said).toBe('word');
  const { stderr } = await proxy.stop();
  expect(stderr).toMatch(/no memory left.*--max-old-space-size=MB\. 1 recording is kept/);
  expect(stderr).not.toContain('writable');
  await (await box.open('auto')).stop();
  expect(box.files()[name]).toContain('More');
});
