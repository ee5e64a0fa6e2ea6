import { expect, test } from 'vitest';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const TAKES = '/_reprise/takes';

test('a take is opened, used and closed, whatever content type the client names', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const take = (await ask(proxy, { cassette: 'shop/cart' }, { path: TAKES, headers })).json;
  expect(take.env.OPENAI_BASE_URL).toBe(`${take.url}/openai/v1`);
  expect((await ask(take, chat('Hi'))).outcome).toBe('recorded');
  const closed = await ask(proxy, undefined, { path: `${TAKES}/${take.id}`, method: 'DELETE' });
  expect(closed.json).toMatchObject({ ok: true, counts: { recorded: 1 } });
  expect(await ask(take, chat('Hi'))).toMatchObject({ status: 404, text: expect.stringContaining('closed') });
});

test.each([
  ['{', 400, 'not JSON'],
  [{}, 400, 'cassette'],
  [{ cassette: '../out' }, 400, 'cannot name a cassette'],
  [{ cassette: 'a', upstream: 'x' }, 400, 'unknown key "upstream"'],
  [{ cassette: 'a', mode: 'record' }, 403, 'started in replay mode'],
])('opening a take with %j is refused', async (body, status, message) => {
  const reply = await ask(await (await sandbox(echo)).open('replay'), body, { path: TAKES });
  expect([reply.status, reply.json.error.message]).toEqual([status, expect.stringContaining(message)]);
});
