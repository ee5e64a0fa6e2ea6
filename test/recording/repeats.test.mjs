import { expect, test } from 'vitest';
import { ask, chat, completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const POLL = { method: 'GET', path: '/openai/v1/batches/one' };

/** Two recordings of one request. Each live answer is the number of the call. */
async function recordedTwice(body, options) {
  const box = await sandbox((_, response) => sendJson(response, completion(`${box.upstream.seen.length}`)));
  const answers = async (proxy, count) => {
    const replies = [];
    while (replies.length < count) replies.push(await ask(proxy, body, options));
    return replies.map((reply) => (reply.outcome === 'missed' ? 'miss' : reply.said)).join();
  };
  const proxy = await box.open('auto');
  expect(await answers(proxy, 2)).toBe('1,2');
  await proxy.stop();
  return { box, answers };
}

test('past the last recording, a take misses in replay and goes live in auto', async () => {
  const { box, answers } = await recordedTwice(chat('Hi'));
  expect(await answers(await box.open('replay'), 3)).toBe('1,2,miss');
  expect(await answers(await box.open('auto'), 3)).toBe('1,2,3');
  expect(await answers(await box.open('replay'), 3)).toBe('1,2,3');
});

test('record replaces only the repeats that it made again', async () => {
  const { box, answers } = await recordedTwice(chat('Hi'));
  await answers(await box.open('record'), 1);
  expect(await answers(await box.open('replay'), 2)).toBe('3,2');
});

test.each([
  ['a POST starts over', chat('Hi'), undefined, '1,2,1,2'],
  ['a GET goes live, as it may be a poll', undefined, POLL, '1,2,3,4'],
])('under a bare serve in auto, %s', async (_, body, options, expected) => {
  const { box, answers } = await recordedTwice(body, options);
  expect(await answers(await box.serve('auto'), 4)).toBe(expected);
});
