import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RequestReader } from '../../../src/transports/request-reader.ts';
import { ask, CHAT, chat, completion, echo, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const saying = (text, status) => (_, response) => sendJson(response, completion(text), status);

/** Asks and hangs up before any reply. Gives the upstream's side, still to be answered. */
async function timeOut(box, proxy) {
  const arrived = new Promise((resolve) => {
    box.upstream.answer = (_, response) => resolve(response);
  });
  const sent = request(proxy.url + CHAT, { method: 'POST', agent: false }).end(JSON.stringify(chat('Hi')));
  const response = await arrived;
  await once(sent.destroy(), 'error');
  await fetch(`${proxy.url}/livez`);
  return response;
}

describe.each(['auto', 'record'])('in %s, a client that times out', (mode) => {
  async function begin() {
    const box = await sandbox(saying('Old'));
    if (mode === 'record') await ask(await box.open('auto'), chat('Hi'));
    const proxy = await box.open(mode);
    const slow = await timeOut(box, proxy);
    async function finish() {
      const before = proxy.report().counts.recorded;
      saying('Unseen')(undefined, slow);
      await expect.poll(() => proxy.report().counts.recorded, { interval: 5 }).toBe(before + 1);
    }
    function retry(text, status, headers = { 'x-stainless-retry-count': 1 }) {
      box.upstream.answer = saying(text, status);
      return ask(proxy, chat('Hi'), { headers });
    }
    async function replayed() {
      const replay = await box.open('replay');
      const replies = [await ask(replay, chat('Hi')), await ask(replay, chat('Hi'))];
      return replies.filter(({ outcome }) => outcome === 'replayed').map(({ said }) => said);
    }
    return { finish, retry, replayed };
  }

  test('has its reply saved', async () => {
    const { finish, replayed } = await begin();
    await finish();
    expect(await replayed()).toEqual(['Unseen']);
  });

  test.each(['before', 'after'])('and retries gets the reply it saw, if the first came %s it', async (when) => {
    const { finish, retry, replayed } = await begin();
    if (when === 'before') await finish();
    await retry('Busy', 429);
    await retry('Seen');
    if (when === 'after') await finish();
    expect(await replayed()).toEqual(['Seen']);
  });

  test.each([
    [{ 'x-stainless-retry-count': 0 }, ['Unseen', 'Again']],
    [{ 'amz-sdk-request': 'attempt=1; max=3' }, ['Unseen', 'Again']],
    [{ 'amz-sdk-request': 'attempt=2; max=3' }, ['Again']],
  ])('and sends the request anew has made a repeat, unless it says otherwise: %j', async (headers, expected) => {
    const { finish, retry, replayed } = await begin();
    await finish();
    await retry('Again', 200, headers);
    expect(await replayed()).toEqual(expected);
  });
});

test('a connection that the upstream closed while the proxy was stalled is not used', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  await ask(proxy, chat('One'));
  const { read } = RequestReader.prototype;
  const stall = vi.spyOn(RequestReader.prototype, 'read').mockImplementationOnce(function (...args) {
    box.upstream.server.closeIdleConnections();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    return read.apply(this, args);
  });
  onTestFinished(() => stall.mockRestore());
  expect((await ask(proxy, chat('Two'))).outcome).toBe('recorded');
  expect(box.upstream.seen).toHaveLength(2);
});
