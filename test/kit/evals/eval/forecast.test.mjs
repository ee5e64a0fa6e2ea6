import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';

test("the forecast counts a command's calls once", async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('record', { cassette: 'shop' });
  for (const text of ['one', 'two']) await ask(proxy, chat(text));
  await proxy.stop();
  const { stdout } = await box.reprise(['eval', 'shop', '--dry-run', '--', 'node', 'agent.js']);
  expect(stdout).toContain(
    'It will make 5 runs of a command, which decides how many calls it makes (10 calls and 180 tokens when recorded).',
  );
});
