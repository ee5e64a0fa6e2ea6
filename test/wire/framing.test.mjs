import { expect, test } from 'vitest';
import { bodyBytes, Framer } from '../../src/wire/framer.ts';
import { ask } from '../support/chat.mjs';
import { bytesOf, STREAMS, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';

const ANSWER = { text: 'Zürich "東京" 🌍 }\\', calls: [['look', { at: '{"' }]], size: 9 };
const other = (name, type, frames) => ({ name, path: '/openai/v1/other', body: {}, reply: () => ({ type, frames }) });
const BODIES = [
  ...STREAMS,
  other('events with comments', 'text/event-stream', ['\ufeff: hi\n\n', 'id: 1\ndata: é\ndata: b\n\n', 'data: end']),
  other('events under a wrong type', 'text/plain', ['data: 1\r\n\r\n', 'data: 2\r\n\r\n']),
  other('lines with no last break', 'application/jsonl', ['{"a":1}\r\n', '\n', '{"é":2}']),
  other('padded JSON', 'application/json', ['\n\n{ "a": 1.50, "b": 1e-07, "c": "\\u00e9\\/" }\n']),
  other('a short body', 'text/plain', ['ok']),
  other('binary', 'audio/mpeg', [Buffer.from([0xff, 0xfb, 10, 10, 0, 0x80, 0xc3, 1])]),
];

test.each(BODIES)('$name: the frames are the same wherever the network cuts', ({ path, reply }) => {
  const sent = reply(ANSWER);
  const bytes = bytesOf(sent);
  const framed = (chunks) => {
    const framer = new Framer(sent.type, path);
    for (const chunk of chunks) framer.push(chunk, 0);
    framer.end(0);
    return framer.body();
  };
  const uncut = framed([bytes]);
  expect(uncut.frames).toHaveLength(sent.frames.length);
  expect(bodyBytes(uncut)).toEqual(bytes);
  expect(framed([...bytes].map((byte) => Buffer.of(byte)))).toEqual(uncut);
  for (let at = 1; at < bytes.length; at++) {
    const { frames } = framed([bytes.subarray(0, at), bytes.subarray(at)]);
    if (frames.join('\0') !== uncut.frames.join('\0')) expect.fail(`cut at ${at}`);
  }
});

test.each(BODIES)('$name: the client gets the same bytes live, replayed and paced', async ({ path, body, reply }) => {
  const sent = reply(ANSWER);
  const box = await sandbox((_, response) => send(response, sent));
  for (const [mode, outcome, pace] of [
    ['auto', 'recorded'],
    ['replay', 'replayed'],
    ['replay', 'replayed', 0.01],
  ]) {
    const got = await ask(await box.open(mode, { pace }), body, { path });
    expect([got.outcome, got.headers['content-type'], got.bytes]).toEqual([outcome, sent.type, bytesOf(sent)]);
  }
  expect(box.upstream.seen[0].url).toBe(path.replace(/^\/\w+/, ''));
});
