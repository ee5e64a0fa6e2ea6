import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';

test('the secrets of .env.test and its kin stay out of cassettes, and their settings do not apply', async () => {
  const box = await sandbox(echo);
  const secrets = ['.env.test', '.env.production', '.env.development.local'].map((file) => {
    box.write(file, `OPENAI_API_KEY=${madeUp(file)}\n`);
    return madeUp(file);
  });
  box.write('.env.example', 'SHOP_KEY=put-your-own-key-here\n');
  box.write('.env.old/notes', 'A folder');
  const proxy = await box.open('auto');
  expect(proxy.env.OPENAI_API_KEY).toBe('reprise-dummy-key');
  await ask(proxy, chat(`${secrets.join(' ')} put-your-own-key-here`));
  await proxy.stop();
  const stored = Object.values(box.files()).join();
  for (const secret of secrets) expect(stored).not.toContain(secret);
  expect(stored).toContain('put-your-own-key-here');
});
