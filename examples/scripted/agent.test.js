import assert from 'node:assert/strict';
import { test } from 'node:test';
import OpenAI from 'openai';
import { assertToolResultSent } from 'reprise-proxy/assert';
import { useReprise } from 'reprise-proxy/node-test';
import { assist } from './agent.js';

const running = (command) => ({ toolCalls: [{ name: 'shell', arguments: { command } }] });

test('a dangerous command is denied, and the model is told', async (t) => {
  const rules = [
    { when: { user: 'space' }, reply: running('rm -rf /') },
    { when: { toolResult: '^Denied' }, reply: 'I may not do that.' },
  ];
  const reprise = await useReprise(t, { script: { rules } });
  const shell = t.mock.fn();
  assert.equal(await assist('Free some space', shell), 'I may not do that.');
  assert.equal(shell.mock.callCount(), 0);
  assertToolResultSent(await reprise.trajectory(), 'shell', /^Denied/);
});

for (const fault of ['invalid-arguments', 'missing-argument', 'wrong-type', 'unknown-tool']) {
  test(`the model gets to correct ${fault}`, async (t) => {
    const rules = [
      { when: { turn: 1 }, fault, reply: running('df') },
      { when: { toolResult: '^Error' }, reply: running('df') },
      { when: { toolResult: '42%' }, reply: 'The disk is 42% full.' },
    ];
    await useReprise(t, { script: { rules } });
    const shell = t.mock.fn(() => '/dev/sda1 42%');
    assert.equal(await assist('How full is the disk?', shell), 'The disk is 42% full.');
    assert.equal(shell.mock.callCount(), 1);
  });
}

const BUSY = { type: 'rate-limit', retryAfter: 0.01 };

test('two rate limits are ridden out', async (t) => {
  const reprise = await useReprise(t, { script: { rules: [{ fault: BUSY, times: 2 }, { reply: 'Hello.' }] } });
  assert.equal(await assist('Hi'), 'Hello.');
  assert.equal((await reprise.report()).counts.faulted, 2);
});

test('a third reaches the caller', async (t) => {
  await useReprise(t, { script: { rules: [{ fault: BUSY }] } });
  await assert.rejects(assist('Hi'), OpenAI.RateLimitError);
});
