import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { CHAT, chat, echo } from '../support/chat.mjs';
import { startRedis } from '../support/redis.mjs';
import { sandbox } from '../support/sandbox.mjs';

test.for([
  ['a proxy of its own', (box, store) => box.open('auto', { store })],
  ['a replica', (box, store) => box.serve('auto', ['--store', store])],
])('with Redis, a body that reaches %s after its take has closed does not go live', async ([, start]) => {
  const [box, redis] = [await sandbox(echo), await startRedis()];
  const proxy = await start(box, redis.url);
  const take = await new ControlClient(proxy.url).open({ cassette: 'late' });
  const late = request(take.url + CHAT, { method: 'POST', headers: { expect: '100-continue' } });
  await once(late, 'continue');
  await take.close();
  const [reply] = await once(late.end(JSON.stringify(chat('Hi'))), 'response');
  expect([reply.resume().statusCode, box.upstream.seen]).toEqual([404, []]);
  await proxy.stop();
});
