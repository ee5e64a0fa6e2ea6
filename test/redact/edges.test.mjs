import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { pieces } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const [A, B, C] = ['a', 'b', 'c'].map((label) => madeUp(label, 20));

test.each([
  ['two secrets that overlap', { A_KEY: A + B, B_KEY: B + C }, chat(A + B + C)],
  ["a URL's password, as the server gets it", { DB: `db://ana:${A}%40${B}@db` }, chat(`${A}@${B}`)],
  ['a secret as the name of a field', { A_KEY: A + B }, chat('Hi', { [A + B]: 1 })],
  [
    "the key of Azure's data source",
    {},
    chat(A + B, { data_sources: [{ parameters: { authentication: { type: 'api_key', key: A + B } } }] }),
  ],
])('no part is stored of %s', async (_, env, body) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env });
  expect((await ask(proxy, body)).outcome).toBe('recorded');
  await proxy.stop();
  expect([A, B, C].filter((part) => everythingIn(box.cwd).includes(part))).toEqual([]);
});

test('a passphrase is masked when a form has made its spaces +', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env: { SHOP_PASSPHRASE: 'correct horse battery' } });
  await ask(proxy, chat('phrase=correct+horse+battery'));
  await proxy.stop();
  expect(everythingIn(box.dir)).toContain('phrase=REDACTED__SHOP_PASSPHRASE__');
  expect(everythingIn(box.dir)).not.toContain('horse');
});

test('two keys from one variable are each written back in their own place', async () => {
  const box = await sandbox(echo);
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const keys = [madeUp(`${mode} 1`), madeUp(`${mode} 2`)];
    const proxy = await box.open(mode, { env: { SHOP_KEYS: keys.join() } });
    const text = keys.join(' and then ');
    expect(await ask(proxy, chat(text))).toMatchObject({ outcome, said: `re: ${text}` });
  }
});

test("a text completion's list of tokens does not spell a secret, nor do their rivals", async () => {
  const tokens = ['It is ', ...pieces(A + B, 8), '.'];
  const logprobs = { tokens, top_logprobs: tokens.map((token) => ({ [token]: -0.5 })) };
  const box = await sandbox((_, response) => sendJson(response, { choices: [{ text: tokens.join(''), logprobs }] }));
  const complete = (proxy) => ask(proxy, { model: 'm', prompt: 'Hi' }, { path: '/openai/v1/completions' });
  await complete(await box.open('auto', { env: { A_KEY: A + B } }));
  const replayed = (await complete(await box.open('replay'))).json.choices[0].logprobs;
  expect(replayed.tokens.join('')).toBe('It is REDACTED__A_KEY__.');
  expect(replayed.top_logprobs.flatMap(Object.keys)).toEqual(['It is ', '.']);
});

test('a key that was known only by its shape is written back into a later reply', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion(`It is sk-proj-${A}.`)));
  const talk = async (mode, key) => {
    const proxy = await box.open(mode);
    await ask(proxy, chat(`Remember sk-proj-${key}`));
    return (await ask(proxy, chat('What was it?'))).said;
  };
  await talk('record', A);
  expect(await talk('replay', B)).toBe(`It is sk-proj-${B}.`);
});

test.each([
  ['a field', { dbPassword: A }],
  ['a list of variables', { env: [{ name: 'SHOP_TOKEN', value: A }] }],
  ['an echo of headers', { headers: { Authorization: `token ${A}` } }],
  ['JSON in a text', { text: JSON.stringify({ Credentials: { SessionToken: A } }) }],
])("a reply's secret is known by its name in %s, and written back if the request shows it", async (_, body) => {
  const box = await sandbox((_, response) => sendJson(response, body));
  await ask(await box.open('auto'), chat('Hi'));
  expect(everythingIn(box.cwd)).not.toContain(A);
  await ask(await box.open('auto'), chat(`Use ${A}`));
  expect((await ask(await box.open('replay'), chat(`Use ${A}`))).json).toEqual(body);
});
