import { expect, test } from 'vitest';
import { api, startUi } from '../kit/viewer/support.mjs';
import { ask, chat, echo } from '../support/chat.mjs';
import { PASSWORD, startRedis } from '../support/redis.mjs';
import { sandbox } from '../support/sandbox.mjs';

test('the viewer follows a shared store, and does not show its password', async () => {
  const [box, redis] = [await sandbox(echo), await startRedis()];
  const [proxy, ui] = await Promise.all([
    box.serve('auto', ['--store', redis.url]),
    startUi(box, ['--store', redis.url]),
  ]);
  expect((await api(ui, 'cassettes')).total).toBe(0);
  await ask(proxy, chat('Hello'));
  for (const server of [ui, proxy]) {
    expect((await api(server, 'turns', { cassette: 'default' })).turns).toMatchObject([
      { answer: [{ text: 're: Hello' }] },
    ]);
    expect((await api(server, 'cassettes')).items).toMatchObject([{ name: 'default', exchanges: 1 }]);
    expect((await api(server, 'info')).dir).toBe(redis.url.replace(`:${PASSWORD}@`, ''));
  }
  await redis.kill();
  const failure = await api(ui, 'cassettes').catch((error) => error.message);
  expect(failure).toMatch(/^500 .*redis:/);
  expect(failure).not.toContain(PASSWORD);
});
