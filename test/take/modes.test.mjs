import { expect, test } from 'vitest';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

test.each([
  ['replay', 'replayed', 'missed', 0, 1],
  ['auto', 'replayed', 'recorded', 1, 2],
  ['record', 'recorded', 'recorded', 2, 2],
  ['passthrough', 'forwarded', 'forwarded', 2, 1],
])('in %s, a recorded request is %s and another is %s', async (mode, known, other, liveCalls, files) => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Known'));
  const proxy = await box.open(mode);
  expect(await ask(proxy, chat('Known'))).toMatchObject({ outcome: known, said: 're: Known' });
  expect((await ask(proxy, chat('Other'))).outcome).toBe(other);
  expect((await proxy.stop()).ok).toBe(other !== 'missed');
  expect(box.upstream.seen).toHaveLength(1 + liveCalls);
  expect(Object.keys(box.files())).toHaveLength(files);
});
