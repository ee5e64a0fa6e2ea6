import { expect, test } from 'vitest';
import { ask, CHAT, chat, completion, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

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

test.each([
  ['equal', () => 'Sample'],
  ['equal but for a fresh id', () => `Sample ${crypto.randomUUID()}`],
])('requests that are %s and overlap replay in the order in which they were sent', async (_, question) => {
  const waiting = [];
  const box = await sandbox((__, response) => waiting.push(response));
  for (const [mode, words] of [
    ['auto', ['a', 'b', 'c']],
    ['record', ['d', 'e', 'f', 'g']],
  ]) {
    const proxy = await box.open(mode);
    const replies = [];
    for (const count of words.keys()) {
      replies.push(ask(proxy, chat(question())));
      await expect.poll(() => waiting.length, { interval: 2 }).toBe(count + 1);
    }
    while (waiting.length) {
      const word = words[waiting.length - 1];
      sendJson(waiting.pop(), completion(word));
      await replies.pop();
    }
    const replayer = await box.open('replay');
    for (const word of words) expect((await ask(replayer, chat(question()))).said).toBe(word);
  }
});

test('the reply that a client saw replays before the one that it had given up on', async () => {
  const waiting = [];
  const box = await sandbox((_, response) => waiting.push(response));
  const proxy = await box.open('auto');
  const leaving = new AbortController();
  const body = JSON.stringify(chat('Hi'));
  const first = fetch(proxy.url + CHAT, { method: 'POST', body, signal: leaving.signal }).catch(() => {});
  await expect.poll(() => waiting.length).toBe(1);
  leaving.abort();
  await first;
  const second = ask(proxy, chat('Hi'));
  await expect.poll(() => waiting.length).toBe(2);
  sendJson(waiting[1], completion('seen'));
  await second;
  sendJson(waiting[0], completion('unseen'));
  expect((await ask(await box.open('replay'), chat('Hi'))).said).toBe('seen');
});

test.each([
  ['equal', () => 'Sample'],
  ['equal but for a fresh id', () => `Sample ${crypto.randomUUID()}`],
])('a take finds a slow reply that another has put before those it has used (%s)', async (_, question) => {
  let [slow, count] = [undefined, 0];
  const box = await sandbox((__, response) => {
    if (slow) sendJson(response, completion(`${count++}`));
    else slow = response;
  });
  const proxy = await box.open('auto');
  const first = ask(proxy, chat(question()));
  await expect.poll(() => slow).toBeDefined();
  for (let sent = 0; sent < 20; sent++) await ask(proxy, chat(question()));
  const body = JSON.stringify({ cassette: 'default' });
  const headers = { 'content-type': 'application/json' };
  const reader = await (await fetch(`${proxy.url}/_reprise/takes`, { method: 'POST', headers, body })).json();
  const next = async () => (await ask(reader, chat(question()))).said;
  for (const word of ['0', '1', '2']) expect(await next()).toBe(word);
  sendJson(slow, completion('slow'));
  await first;
  for (const word of ['slow', '3', '4']) expect(await next()).toBe(word);
});
