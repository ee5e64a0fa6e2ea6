import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { ask, CHAT, chat } from '../../support/chat.mjs';
import { bytesOf, data, REPLIES, STREAMS, send, sse } from '../../support/providers.mjs';
import { rawRequest } from '../../support/raw-client.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const breakOff = (response) => response.write('', () => response.socket.end());

describe.each(STREAMS)('$name', ({ path, body, reply, error }) => {
  const whole = reply({ text: 'An answer of some length.' });
  const start = { ...whole, frames: whole.frames.slice(0, 2) };

  test.each([
    ['breaks', start, false, 'broke off'],
    ['ends early', start, true, 'ended before its last event'],
    ['carries an error', { ...whole, frames: whole.frames.toSpliced(2, 0, error) }, true, 'carried an error'],
  ])('a stream that %s is relayed as it came and not saved', async (_, sent, end, why) => {
    const box = await sandbox((__, response) => {
      send(response, sent, { end });
      if (!end) breakOff(response);
    });
    const proxy = await box.open('auto');
    expect(await rawRequest(proxy.url + path, { body })).toMatchObject({ bytes: bytesOf(sent), isWhole: end });
    expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining(why)]);
    expect((await ask(await box.open('replay'), body, { path })).outcome).toBe('missed');
  });

  test('a stream that the client leaves is read to its end and saved', async () => {
    let upstream;
    const box = await sandbox((_, response) => {
      upstream = response;
      send(response, start, { end: false });
    });
    const proxy = await box.open('auto');
    await rawRequest(proxy.url + path, { body, leavesAt: () => true });
    const stopped = proxy.stop();
    upstream.end(bytesOf({ frames: whole.frames.slice(2) }));
    await stopped;
    expect((await ask(await box.open('replay'), body, { path })).bytes).toEqual(bytesOf(whole));
  });
});

const { frames } = REPLIES.chat({ text: 'Hello', stream: true });
const choice = (index) => data({ choices: [{ index, delta: {}, finish_reason: 'stop' }] });

test.each([
  ['no [DONE]', {}, frames.slice(0, -1), 'replayed'],
  ['[DONE] alone to end it', {}, [frames[1], data('[DONE]')], 'replayed'],
  ['bytes after [DONE]', {}, [...frames, ': cost 0.01\n'], 'replayed'],
  ['events of an unknown shape', {}, [data({ piece: 'Hello' })], 'replayed'],
  ['plain JSON under the type of a stream', {}, ['{"choices":[{"text":"Hi"}]}'], 'replayed'],
  ['only keep-alives', {}, [': waiting\n\n'], 'missed'],
  ['a flat error', {}, [frames[1], data({ object: 'error', message: 'Busy' }), data('[DONE]')], 'missed'],
  ['no room to finish', {}, [data({ choices: [{ finish_reason: 'insufficient_system_resource' }] })], 'missed'],
  ['one of two choices finished', { n: 2 }, [choice(0)], 'missed'],
  ['both choices finished', { n: 2 }, [choice(0), choice(1)], 'replayed'],
])('a chat stream with %s', async (_, options, sent, outcome) => {
  const box = await sandbox((__, response) => send(response, sse(sent)));
  await ask(await box.open('auto'), chat('Hi', options));
  const reply = await ask(await box.open('replay'), chat('Hi', options));
  expect(reply).toMatchObject(outcome === 'missed' ? { outcome } : { outcome, text: sent.join('') });
});

test("Gemini's array is not complete without its closing bracket", async () => {
  const { path, body, reply } = STREAMS.find(({ name }) => name === 'Gemini array');
  const whole = reply({ text: 'Hello' });
  const box = await sandbox((_, response) => send(response, { ...whole, frames: whole.frames.slice(0, -1) }));
  await ask(await box.open('auto'), body, { path });
  expect((await ask(await box.open('replay'), body, { path })).outcome).toBe('missed');
});

test('a complete stream that the upstream never closes is saved to its last byte', async () => {
  const text = frames.join('').trimEnd();
  const box = await sandbox((_, response) => send(response, sse([text]), { end: false }));
  await rawRequest((await box.open('auto')).url + CHAT, { body: chat('Hi'), leavesAt: (got) => got === text });
  expect((await ask(await box.open('replay'), chat('Hi'))).text).toBe(text);
});

test('the stream of an unknown API is saved if the client leaves just before its end', async () => {
  let upstream;
  const box = await sandbox((_, response) => {
    upstream = response;
    send(response, sse([data({ piece: 'Hello' }), data('[DONE]')]), { end: false });
  });
  const path = '/openai/v1/threads/runs';
  const proxy = await box.open('auto');
  await rawRequest(proxy.url + path, { body: {}, leavesAt: (got) => got.includes('[DONE]') });
  const stopped = proxy.stop();
  upstream.end();
  expect((await stopped).counts.recorded).toBe(1);
});

test.each([
  ['a GET that listens for ever', 'passthrough', 'GET', '/openai/v1/events'],
  ['a generation in passthrough', 'passthrough', 'POST', CHAT],
])('%s is dropped when its client leaves', async (_, mode, method, path) => {
  let closed;
  const box = await sandbox((__, response) => {
    closed = once(response, 'close');
    send(response, sse([frames[0]]), { end: false });
  });
  const proxy = await box.open(mode);
  await rawRequest(proxy.url + path, { method, leavesAt: () => true });
  await closed;
  expect((await proxy.stop()).counts.recorded).toBe(0);
});

test.each([
  [CHAT, 'application/json', '\n\n\n', 'missed'],
  [CHAT, 'application/json', '\n\n{"choices":[{"text":"Hi"}]}', 'replayed'],
  ['/ollama/api/pull', 'application/x-ndjson', '{"status":"pulling"}\n{"error":"timed out"}\n', 'missed'],
  ['/ollama/api/pull', 'application/x-ndjson', '{"status":"pulling"}\n{"status":"success"}\n', 'replayed'],
])('a 200 from %s as %s with %j is then %s', async (path, type, text, outcome) => {
  const box = await sandbox((_, response) => response.writeHead(200, { 'content-type': type }).end(text));
  expect((await ask(await box.open('auto'), chat('Hi'), { path })).text).toBe(text);
  expect((await ask(await box.open('replay'), chat('Hi'), { path })).outcome).toBe(outcome);
});
