// Which headers and cookies are credentials.
import { expect, test } from 'vitest';
import { ask, chat, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const UUIDS = ['3f2b8c1e-9a4d-4e7f-a1c3-5d6e7f8a9b0c', '7c1d9e2f-0b5a-4c8d-b2e4-6f7a8b9c0d1e'];
const cookie = (name) => [`the cookie ${name}`, (value) => ({ cookie: `a=1; ${name}=${value}` })];
const header = (name) => [`the header ${name}`, (value) => ({ [name]: value })];

/** Each body quotes the value of its header. It goes to no model's API, where a fresh UUID would be forgiven. */
async function replayWithAnother(headersOf, [first, second]) {
  const box = await sandbox(echo);
  const pass = async (mode, value) => {
    const proxy = await box.serve(mode);
    const reply = await ask(proxy, chat(`About ${value}`), { path: '/openai/records', headers: headersOf(value) });
    await proxy.stop();
    return reply;
  };
  await pass('auto', first);
  return { isStored: everythingIn(box.dir).includes(first), outcome: (await pass('replay', second)).outcome };
}

test.each([
  [...cookie('tz'), ['America/New_York', 'America/Los_Angeles']],
  [...cookie('session_tz'), ['America%2FNew_York', 'America%2FLos_Angeles']],
  [...cookie('seen'), ['2024-03-01T10:00:00Z', '2023-04-02T11:00:00Z']],
  [...cookie('cart_id'), UUIDS],
  [...header('x-session-id'), UUIDS],
  [...header('x-shop-session'), ['checkout-as-guest', 'checkout-as-member']],
])('%s is no secret, so a prompt with another value misses', async (_, headersOf, values) => {
  expect(await replayWithAnother(headersOf, values)).toEqual({ isStored: true, outcome: 'missed' });
});

test.each([
  [...cookie('JSESSIONID'), UUIDS],
  [...cookie('session_id'), UUIDS],
  [...cookie('auth'), ['open-sesame-please', 'let-me-in-please']],
  [...cookie('shop'), [madeUp('a'), madeUp('b')]],
  [...header('x-metabase-session'), UUIDS],
])('%s is a secret', async (_, headersOf, values) => {
  expect(await replayWithAnother(headersOf, values)).toEqual({ isStored: false, outcome: 'replayed' });
});

test("a stored object's metadata is replayed, unless it is a secret", async () => {
  const kept = { 'x-amz-meta-project': 'apollo', 'x-ms-meta-user-id': '7', 'x-goog-meta-key': 'reports/first.csv' };
  const dropped = { 'x-amz-meta-api-key': madeUp('key'), 'x-goog-user-project': madeUp('project') };
  const box = await sandbox((_, response) => sendJson(response, {}, 200, { ...kept, ...dropped }));
  const get = async (mode) => ask(await box.open(mode), undefined, { method: 'GET', path: '/openai/object' });
  await get('auto');
  expect((await get('replay')).headers).toMatchObject(kept);
  for (const value of Object.values(dropped)) expect(everythingIn(box.cwd)).not.toContain(value);
  expect((await box.reprise(['check'])).code).toBe(0);
});
