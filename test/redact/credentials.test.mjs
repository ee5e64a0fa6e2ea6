// Values that only their use as a credential gives away.
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const [A, ID] = ['a', 'id'].map((label) => madeUp(label, 32));
const PASSES = Object.entries({ auto: 'recorded', replay: 'replayed' });
const [LOGIN, ME] = ['/openai/login', '/openai/me'];

test.each([
  ['a bearer token', A, (value) => ({ headers: { authorization: `Bearer ${value}` } })],
  ['a cookie', A, (value) => ({ headers: { cookie: `sid=${value}` } })],
  ['a parameter', A, (value) => ({ path: `${ME}?access_token=${value}` })],
  ['a key that is words', 'open-sesame-please', (value) => ({ headers: { 'x-api-key': value } })],
])('what a reply handed out is hidden once it is sent as %s', async (_, ticket, sending) => {
  const box = await sandbox(({ url }, response) => sendJson(response, url === '/login' ? { ticket, id: ID } : {}));
  for (const [mode, outcome] of PASSES) {
    const proxy = await box.open(mode);
    const { json } = await ask(proxy, {}, { path: LOGIN });
    expect(json.id).toBe(ID);
    expect((await ask(proxy, undefined, { method: 'GET', path: ME, ...sending(json.ticket) })).outcome).toBe(outcome);
  }
  expect(everythingIn(box.cwd)).not.toContain(ticket);
});

test('what a prompt showed is hidden once it is sent as a credential, and a word in its place misses', async () => {
  const box = await sandbox(echo);
  for (const [mode, outcome] of PASSES) {
    const proxy = await box.open(mode);
    expect(await ask(proxy, chat(`Log in with ${A}`))).toMatchObject({ outcome, said: `re: Log in with ${A}` });
    expect((await ask(proxy, chat('Who am I?'), { headers: { 'x-api-key': A } })).outcome).toBe(outcome);
  }
  expect(everythingIn(box.cwd)).not.toContain(A);
  expect((await ask(await box.open('replay'), chat('Log in with single-sign-on'))).outcome).toBe('missed');
});

test.each(['YOUR_API_KEY', 'test-token-12345'])("the model's %s stays although a tool sends it", async (example) => {
  const box = await sandbox((_, response) => sendJson(response, completion(`Try ${example}`)));
  for (const [mode] of PASSES) {
    const proxy = await box.open(mode);
    expect((await ask(proxy, chat('How?'))).said).toBe(`Try ${example}`);
    await ask(proxy, {}, { path: ME, headers: { authorization: `Bearer ${example}` } });
  }
});

const mirror = ({ body }, response) => sendJson(response, { got: String(body) });
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

test.each([
  ['a field', (password) => ({ login: { password } })],
  ['a form', (password) => String(new URLSearchParams({ user: 'ana', password, next: '/' })), FORM],
  ["a tool's arguments", (password) => ({ arguments: JSON.stringify({ db_password: password }) })],
  ['a file', (password) => ({ text: `PORT=1\nDB_PASSWORD=${password}\n` })],
  ['a URL', (password) => ({ text: `postgres://ana:${password}@db` })],
  ['a command', (password) => ({ text: `mysql -u ana -p${password} shop` })],
])("a variable's short secret is hidden where it fills %s, and replay takes another", async (_, bodyOf, headers) => {
  const box = await sandbox(mirror);
  for (const [mode, outcome, password] of [
    ['auto', 'recorded', 'Zq!7x'],
    ['replay', 'replayed', 'ci'],
  ]) {
    const proxy = await box.open(mode, { env: { SHOP_PASSWORD: password } });
    expect((await ask(proxy, bodyOf(password), { path: LOGIN, headers })).outcome).toBe(outcome);
  }
  expect(everythingIn(box.cwd)).not.toMatch(/Zq(?:!|%21)7x/);
});

test('a short secret stays in any other place', async () => {
  const box = await sandbox((_, response) => sendJson(response, { user: 'admin', password: 'admin', role: 'admin' }));
  const env = { SHOP_PASSWORD: 'admin' };
  const body = { user: 'admin', text: 'Ask the admin. password=admin2 token: "admin panel" sort_key=admin' };
  const proxy = await box.open('auto', { env });
  await ask(proxy, body, { path: LOGIN });
  await proxy.stop();
  expect(JSON.parse(Object.values(box.files())[0]).exchanges[0].request.body).toEqual(body);
  const { json } = await ask(await box.open('replay', { env }), body, { path: LOGIN });
  expect(json).toEqual({ user: 'admin', password: 'REDACTED__SHOP_PASSWORD__', role: 'admin' });
});

test('check finds a short secret that was not known when it was recorded', async () => {
  const box = await sandbox(mirror);
  const proxy = await box.open('auto');
  await ask(proxy, { password: 'admin' }, { path: LOGIN });
  await proxy.stop();
  expect((await box.reprise(['check'])).code).toBe(0);
  const { stdout } = await box.reprise(['check'], { env: { SHOP_PASSWORD: 'admin' } });
  expect(stdout).toContain('request: the value of SHOP_PASSWORD');
});

test.each([
  ['SHOP_PASSWORD', 'correct-horse-battery'],
  ['SHOP_TOKEN', 'gpt-4o-2024-08-06'],
  ['MODEL_KEY', A],
  ['SHOP_KEY', `shop-production-${madeUp('b', 10)}`],
  ['LICENSE_KEY', madeUp('c', 16).toUpperCase().match(/.{4}/g).join('-')],
])('%s=%s is a secret', async (name, value) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env: { [name]: value } });
  await ask(proxy, chat(`Use ${value}`));
  await proxy.stop();
  expect(everythingIn(box.dir)).toContain(`Use REDACTED__${name}__`);
});
