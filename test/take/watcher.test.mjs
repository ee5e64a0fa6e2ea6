import { expect, onTestFinished, test, vi } from 'vitest';
import { Redactor } from '../../src/redact/redactor.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { madeUp } from '../support/secrets.mjs';

test.for(['record', 'passthrough'])(
  'in %s, the client gets a secret in a reply, and a watcher does not',
  async (mode) => {
    const proxy = await (await sandbox(echo)).open(mode);
    const watched = [];
    proxy.run.watch({ exchanged: (_, exchange) => watched.push(exchange) });
    const key = madeUp('key');
    const answer = await ask(proxy, chat(`Say ${key}`), { headers: { authorization: `Bearer ${key}` } });
    await proxy.stop();
    expect(JSON.stringify(answer)).toContain(key);
    expect(watched).toHaveLength(1);
    expect(watched[0].read().reply.frames.join('')).toContain('re: Say REDACTED__');
    expect(JSON.stringify([watched[0], watched[0].read()])).not.toContain(key);
  },
);

test('an exchange is not redacted for a watcher until that reads it', async () => {
  const proxy = await (await sandbox(echo)).open('passthrough');
  const redactions = vi.spyOn(Redactor.prototype, 'exchange');
  onTestFinished(() => redactions.mockRestore());
  await ask(proxy, chat('Unwatched'));
  const watched = [];
  proxy.run.watch({ exchanged: (_, exchange) => watched.push(exchange) });
  await ask(proxy, chat('Watched'));
  await proxy.stop();
  expect(redactions).not.toHaveBeenCalled();
  watched.at(-1).read();
  expect(redactions).toHaveBeenCalledOnce();
});
