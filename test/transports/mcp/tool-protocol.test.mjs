// What the wrappers of recorded tools post to the proxy, in Node and Python alike.
import { expect, test } from 'vitest';
import { RECORDED_TOOLS } from '../../../src/core/exchange.ts';
import { EarlyCalls } from '../../../src/transports/mcp/order/early-calls.ts';
import { ask } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const post = async (proxy, body) => (await ask(proxy, body, { path: `/mcp/${RECORDED_TOOLS}/function` })).json;
const resultOf = (text) => ({ content: [{ type: 'text', text }] });

async function record(proxy, name) {
  const { run } = await post(proxy, { name, arguments: { order: 7 } });
  await post(proxy, { run, result: resultOf(`${name} done`) });
}

test('a function runs while recording, and replay gives its result only for the same arguments', async () => {
  const box = await sandbox();
  await record(await box.open('record'), 'refund');
  expect(await post(await box.open('replay'), { name: 'refund', arguments: { order: 7 } })).toMatchObject({
    result: resultOf('refund done'),
  });
  const changed = await post(await box.open('replay'), { name: 'refund', arguments: { order: 8 } });
  expect(changed).toEqual(expect.not.objectContaining({ result: resultOf('refund done') }));
  expect(JSON.stringify(changed)).toContain('has no recording');
});

test('a cancelled call is recorded, and one whose value cannot be stored fails the run', async () => {
  const box = await sandbox();
  const proxy = await box.open('auto');
  await record(proxy, 'lookup');
  expect(await post(proxy, { name: 'slow', run: 'mine' })).toEqual({ run: 'mine' });
  await post(proxy, { run: 'mine' });
  const { run } = await post(proxy, { name: 'connect' });
  await post(proxy, { run, failure: 'A socket cannot be recorded.' });
  expect(JSON.stringify(await post(proxy, {}))).toContain('needs a name');
  expect((await proxy.stop()).ok).toBe(false);
  const stored = Object.values(box.files()).join();
  expect(['lookup', 'slow', 'connect'].map((name) => stored.includes(`"${name}"`))).toEqual([true, true, false]);
});

test('a call waits for those recorded before it, but not for ever', async () => {
  const sent = [];
  const before = { a: [], b: ['a'], d: ['c'], f: ['e'] };
  const calls = new EarlyCalls(
    (call) => before[call].filter((key) => !sent.includes(key)),
    (call) => sent.push(call),
  );
  for (const call of ['d', 'b', 'a']) calls.add(call);
  expect(sent).toEqual(['a', 'b']);
  await expect.poll(() => sent).toEqual(['a', 'b', 'd']);
  calls.add('f');
  expect(calls.clear()).toEqual(['f']);
});
