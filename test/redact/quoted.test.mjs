// A labelled secret is hidden wherever it is quoted later. Replay must not depend on when it was learned.
import { describe, expect, test } from 'vitest';
import { ask, assistant, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const labelled = (secret) => `SHOP_API_KEY=${secret}`;
const bare = (secret) => `Call /tmp/shop/${secret}/items with ${secret}.`;
const [A, B] = ['a', 'b'].map((label) => madeUp(label, 32));
const WORDS = 'local-token-for-user-12345';

async function say(proxy, texts, outcome) {
  for (const text of texts) {
    const reply = await ask(proxy, chat(text));
    expect(reply.outcome === outcome ? reply.said : reply.text).toBe(`re: ${text}`);
  }
}

describe('replay finds a quote', () => {
  test.each([
    ['that now comes before its label', [labelled(A), bare(A)], [bare(A), labelled(A)]],
    ['that now comes after its label', [bare(A), labelled(A)], [labelled(A), bare(A)]],
    ['whose label does not come', [labelled(A), bare(A)], [bare(A)]],
    ['that is words', [`Bearer ${WORDS}`, bare(WORDS)], [bare(WORDS)]],
    ['of another secret, before its label', [labelled(A), bare(A)], [bare(B), labelled(B)]],
    ['that was recorded both ways', [bare(A), labelled(A), bare(A)], [labelled(A), bare(A), bare(A)]],
    ['of which one secret was hidden', [labelled(A), `${A} and ${B}`], [labelled(A), `${A} and ${B}`]],
    [
      'of which the other secret is known',
      [labelled(A), `${A} and ${B}`, `X_TOKEN=${B}`],
      [`X_TOKEN=${B}`, `${A} and ${B}`],
    ],
  ])('%s', async (_, recorded, replayed) => {
    const box = await sandbox(echo);
    await say(await box.open('record'), recorded, 'recorded');
    await say(await box.open('replay'), replayed, 'replayed');
  });
});

test.each([
  ['a word', [], 'yesterdays-orders'],
  ['an id, once the secret is known', [labelled(A)], B],
])('in the place of a quoted secret, %s misses', async (_, before, other) => {
  const box = await sandbox(echo);
  await say(await box.open('record'), [labelled(A), bare(A)], 'recorded');
  const proxy = await box.open('replay');
  await say(proxy, before, 'replayed');
  expect((await ask(proxy, chat(bare(other)))).outcome).toBe('missed');
});

test.each([
  ['in the same order', [labelled(A), bare(A), bare(B)]],
  ['in another order', [bare(B), bare(A), labelled(A)]],
])('recording again %s leaves the files untouched', async (_, texts) => {
  const box = await sandbox(echo);
  const record = async (order) => {
    const proxy = await box.open('record');
    for (const text of order) await ask(proxy, chat(text));
    await proxy.stop();
    return box.files();
  };
  const files = await record([labelled(A), bare(A), bare(B)]);
  expect(await record(texts)).toEqual(files);
});

test("a secret that a tool's result labels is hidden when the client passes it on", async () => {
  const body = { jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text: labelled(A) }] } };
  const box = await sandbox((request, response) =>
    request.json.messages[0].content === 'Hi' ? sendJson(response, body) : echo(request, response),
  );
  for (const [mode, outcome] of Object.entries({ record: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const [given] = (await ask(proxy, chat('Hi'))).text.match(new RegExp(`${A}|REDACTED__\\w+__`));
    await say(proxy, [bare(given)], outcome);
  }
  expect(everythingIn(box.cwd)).not.toContain(A);
});

const calling = (id) => ({ role: 'assistant', tool_calls: [{ id, type: 'function', function: { name: 'cat' } }] });

test.each([
  ['its reply', (secret) => [labelled(secret), 'Go on']],
  ['a later request', (secret) => [bare(secret), labelled(secret)]],
])('a value is hidden from its first request on, if %s labels it', async (_, sequelOf) => {
  const box = await sandbox();
  for (const [mode, outcome, secret] of [
    ['auto', 'recorded', A],
    ['replay', 'replayed', A],
    ['replay', 'replayed', B],
  ]) {
    const [proxy, id, [answer, next]] = [await box.open(mode), `call_${outcome}`, sequelOf(secret)];
    box.upstream.answer = (_request, response) => sendJson(response, completion(answer));
    const messages = [user('Log in'), calling(id), { role: 'tool', tool_call_id: id, content: secret }];
    expect(await ask(proxy, chat(messages))).toMatchObject({ outcome, said: answer });
    expect(await ask(proxy, chat([...messages, user(next)]))).toMatchObject({ outcome, said: answer });
  }
  expect(everythingIn(box.cwd)).not.toContain(A);
});

test.each([
  ['keys', (label) => madeUp(label, 32), labelled, (secret) => secret],
  ['base64 in a URL', (label) => `${madeUp(label, 20)}+/${madeUp(`${label}.`, 9)}=`, labelled, encodeURIComponent],
  [
    'passwords',
    (label) => `${madeUp(label, 7)}!${madeUp(`${label}.`, 7)}`,
    (secret) => `DB_PASSWORD=${secret}`,
    String,
  ],
])('each of 200 %s is hidden in every turn, and written back', async (_, form, label, spell) => {
  const box = await sandbox(echo);
  const secretsOf = (mode) => Array.from({ length: 200 }, (_, index) => form(mode + index));
  for (const [mode, outcome] of Object.entries({ record: 'recorded', replay: 'replayed' })) {
    const [proxy, secrets, messages] = [await box.open(mode), secretsOf(mode), []];
    const turns = [`${secrets[0]}\n${label(secrets[0])}`, secrets.map(label).join('\n'), secrets.map(spell).join(' ')];
    for (const text of turns) {
      messages.push(user(text));
      expect(await ask(proxy, chat(messages))).toMatchObject({ outcome, said: `re: ${text}` });
      messages.push(assistant('Go on'));
    }
  }
  const stored = everythingIn(box.cwd);
  expect(secretsOf('record').filter((secret) => stored.includes(spell(secret)))).toEqual([]);
});

test('a conversation that labels a value after it sent it replays round after round under serve', async () => {
  const box = await sandbox(echo);
  const turns = [[user(A)], [user(A), assistant(`re: ${A}`), user(labelled(A))]];
  const recorder = await box.open('record');
  for (const messages of turns) await ask(recorder, chat(messages));
  await recorder.stop();
  const proxy = await box.serve('replay');
  for (const messages of [...turns, ...turns, ...turns])
    expect(await ask(proxy, chat(messages))).toMatchObject({ said: `re: ${messages.at(-1).content}` });
});

test('a quote that a script passes over is found in the cassette', async () => {
  const box = await sandbox(echo);
  await say(await box.open('record'), [labelled(A), bare(A)], 'recorded');
  const script = box.write('script.json', { rules: [{ when: { user: 'Hello' }, reply: 'Hi' }] });
  await say(await box.open('replay', { script }), [bare(A)], 'replayed');
});

test('a snapshot hides a value that was labelled later, and is the same on replay', async () => {
  const box = await sandbox(echo);
  const snapshots = [];
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const { json: take } = await ask(proxy, { cassette: 'late' }, { path: '/_reprise/takes' });
    await say(take, [`Use ${A}`, labelled(A)], outcome);
    const { json } = await ask(proxy, undefined, { method: 'GET', path: `/_reprise/takes/${take.id}/trajectory` });
    snapshots.push(json.snapshot);
  }
  expect(JSON.stringify(snapshots)).not.toContain(A);
  expect(snapshots[1]).toEqual(snapshots[0]);
});

test('two secrets keep their own answers in any order, and one is not taken for two', async () => {
  const answers = { [`try ${A}`]: 'works', [`try ${B}`]: 'revoked' };
  const box = await sandbox(({ json }, response) =>
    sendJson(response, completion(answers[json.messages[0].content] ?? 'ok')),
  );
  const both = (second) => chat(`NEW_API_KEY=${A}\nOLD_API_KEY=${second}`);
  const recorder = await box.open('record');
  for (const body of [both(B), chat(`try ${A}`), chat(`try ${B}`), chat(`Same? ${A} ${A}`)]) await ask(recorder, body);
  const proxy = await box.open('replay');
  await ask(proxy, both(B));
  expect((await ask(proxy, chat(`try ${B}`))).said).toBe('revoked');
  expect((await ask(proxy, chat(`try ${A}`))).said).toBe('works');
  expect((await ask(proxy, chat(`Same? ${A} ${B}`))).outcome).toBe('missed');
});

test("a file's name does not show a key whose label is yet to come", async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('record');
  await say(proxy, [`${A} is my key`, labelled(A)], 'recorded');
  await proxy.stop();
  expect(Object.keys(box.files())).toContainEqual(expect.stringMatching(/^default\/is-my-key-/));
});

test.each([
  ['its own reply', [[A, { api_key: A }]]],
  [
    'a later reply',
    [
      [A, {}],
      ['Log in', { access_token: A }],
    ],
  ],
  ['its own reply, though it is words', [[WORDS, { api_key: WORDS }]]],
])('a value that %s hands out is hidden in the request, which still replays', async (_, exchanges) => {
  const box = await sandbox();
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    for (const [value, json] of exchanges) {
      box.upstream.answer = (_request, response) => sendJson(response, json);
      expect(await ask(proxy, { value }, { path: '/openai/v1/keys' })).toMatchObject({ outcome, json });
    }
  }
  expect(everythingIn(box.cwd)).not.toContain(exchanges[0][0]);
});

test('a late label reaches the shared cassette too', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Fine')));
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode, { shared: ['embeddings'] });
    expect(await ask(proxy, { input: A }, { path: '/openai/v1/embeddings' })).toMatchObject({ outcome });
    expect(await ask(proxy, chat(labelled(A)))).toMatchObject({ outcome });
  }
  expect(everythingIn(box.cwd)).not.toContain(A);
});

test('a request may quote a replayed placeholder beside the secret itself', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion(`sk-proj-${A}`)));
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const { said } = await ask(proxy, chat('Show the settings'));
    expect(await ask(proxy, chat(`There: ${said}\nHere: sk-proj-${A}`))).toMatchObject({ outcome });
  }
});

test('the entity tag of a body with a secret is not stored, and still makes a condition', async () => {
  const digest = 'fb96549631c835eb239cd614cc6b5cb7d295121a';
  const box = await sandbox(({ headers }, response) =>
    headers['if-none-match']
      ? response.writeHead(304).end()
      : sendJson(response, [labelled(A)], 200, { etag: `W/"${digest}"` }),
  );
  for (const mode of ['auto', 'record', 'replay']) {
    const proxy = await box.open(mode);
    const get = (headers) => ask(proxy, undefined, { method: 'GET', path: '/openai/v1/settings', headers });
    expect((await get({ 'if-none-match': (await get()).headers.etag })).status).toBe(304);
  }
  expect(everythingIn(box.cwd)).not.toContain(digest);
});
