import { expect, test } from 'vitest';
import { assertToolCalled } from '../../../src/testing/assertions.ts';
import { ask, CHAT, chat } from '../../support/chat.mjs';
import { data, REPLIES, send } from '../../support/providers.mjs';
import { openTake } from './takes.mjs';

const REFUND = { calls: [['refund', { order: 7 }]], stream: true };
const request = chat('Refund order 7', { stream: true });
const attempt = (take) => ask(take, request).catch(() => {});

/** `retry` must get the whole reply. */
async function expectOnlyRetryCounts(take, retry) {
  const broken = await take.trajectory();
  expect([broken.calls, broken.answer, broken.snapshot]).toEqual([[], null, '']);
  expect(() => assertToolCalled(broken, 'refund')).toThrow('refund');
  await retry();
  const whole = await take.trajectory();
  expect(whole.turns.map(({ isAnswered }) => isAnswered)).toEqual([false, true]);
  assertToolCalled(whole, 'refund', { times: 1 });
}

const ENDINGS = {
  'ends early': (response) => response.end(),
  'carries an error': (response) => response.end(data({ error: { message: 'Overloaded' } })),
  'breaks off': (response) => response.write('\n', () => response.destroy()),
};

test.each(['auto', 'passthrough'].flatMap((mode) => Object.keys(ENDINGS).map((ending) => [mode, ending])))(
  'in %s, a call in a stream that %s does not count',
  async (mode, ending) => {
    const { box, take } = await openTake({ mode });
    const reply = REPLIES.chat(REFUND);
    const finish = reply.frames.findIndex((frame) => frame.includes('"finish_reason":"tool_calls"'));
    box.upstream.answer = async (_, response) => {
      await send(response, { ...reply, frames: reply.frames.slice(0, finish) }, { end: false });
      ENDINGS[ending](response);
    };
    await attempt(take);
    box.upstream.answer = (_, response) => send(response, reply);
    await expectOnlyRetryCounts(take, () => attempt(take));
  },
);

test.each(['disconnect', 'early-end', 'stream-error', 'malformed-json'])(
  'nor does one under the fault %s',
  async (type) => {
    const reply = { toolCalls: [{ name: 'refund', arguments: { order: 7 } }] };
    const { take } = await openTake({ script: { rules: [{ fault: { type, frame: 2 }, times: 1 }, { reply }] } });
    await attempt(take);
    await expectOnlyRetryCounts(take, () => attempt(take));
  },
);

test.each([
  ["an SDK's retry after a timeout counts once", { 'x-stainless-retry-count': '1' }, 1],
  ['a request that is sent anew counts again, as it does on replay', {}, 2],
])('%s', async (_, headers, times) => {
  const { box, take } = await openTake();
  const held = [];
  box.upstream.answer = (_, response) => held.push(response);
  const signal = new AbortController();
  const first = fetch(take.url + CHAT, { method: 'POST', body: JSON.stringify(request), signal: signal.signal });
  await expect.poll(() => held.length).toBe(1);
  signal.abort();
  await first.catch(() => {});
  // A round trip, so that the proxy has seen the client leave.
  await take.trajectory();
  box.upstream.answer = (_, response) => send(response, REPLIES.chat(REFUND));
  await ask(take, request, { headers });
  send(held[0], REPLIES.chat(REFUND));
  await expect.poll(async () => (await take.trajectory()).turns).toHaveLength(2);
  assertToolCalled(await take.trajectory(), 'refund', { times });
});
