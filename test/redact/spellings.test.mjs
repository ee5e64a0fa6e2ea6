import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { answerOf } from '../../src/dialects/conversation.ts';
import { Framer } from '../../src/wire/framer.ts';
import { ask, assistant, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { data, pieces, REPLIES, STREAMS, send, sse } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const traces = (text, secret) => pieces(secret, 10).filter((piece) => piece.length > 9 && text.includes(piece));

async function recorded(box, body, options, request) {
  const proxy = await box.open('auto', options);
  const reply = await ask(proxy, body, request);
  await proxy.stop();
  expect(reply.outcome).toBe('recorded');
  return everythingIn(box.cwd);
}

test('well-known shapes are masked in prompts and replies', async () => {
  const prefixes = [
    'sk-proj-',
    'sk-ant-api03-',
    'sk-or-v1-',
    'sk-',
    'gsk_',
    'xai-',
    'hf_',
    'ghp_',
    'xoxb-',
    'sk_live_',
  ];
  const shapes = [
    ...prefixes.map((prefix) => (secret) => prefix + secret),
    (secret) => `AIza${secret.slice(0, 35)}`,
    (secret) => `eyJ${secret}.eyJ${secret}.${secret}`,
    (secret) => `curl -H "Authorization: Bearer ${secret}"`,
    (secret) => `redis://:${secret}@cache`,
    (secret) => `https://hooks.slack.com/services/T01/B02/${secret}`,
    (secret) => `-----BEGIN PRIVATE KEY-----\n${secret}\n${secret}\n-----END PRIVATE KEY-----`,
  ];
  const text = shapes.map((shape, index) => shape(madeUp(`${index}`))).join('\n');
  const stored = await recorded(await sandbox(echo), chat(text));
  expect(shapes.filter((_, index) => traces(stored, madeUp(`${index}`)).length).map(String)).toEqual([]);
});

const AWKWARD = `${madeUp('head', 20)}/+&"é\\ ${madeUp('tail', 20)}`;
const unicode = (text, pattern) =>
  text.replace(pattern, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, 0)}`);

test.each([
  ['JSON', JSON.stringify],
  ['JSON twice', (text) => JSON.stringify(JSON.stringify(text))],
  ["PHP's JSON", (text) => unicode(JSON.stringify(text).replaceAll('/', '\\/'), /é/g)],
  ["Go's and .NET's JSON", (text) => unicode(JSON.stringify(text), /[&+]/g)],
  ['a URL', encodeURIComponent],
  ["Python's quote", (text) => encodeURIComponent(text).replaceAll('%2F', '/')],
  ['a form', (text) => `${new URLSearchParams({ text })}`],
  ['HTML', (text) => text.replace('&', '&amp;').replace('"', '&quot;')],
])('a known secret is masked as %s spells it', async (_, spell) => {
  const stored = await recorded(await sandbox(echo), chat(spell(AWKWARD)), { env: { SHOP_SECRET: AWKWARD } });
  expect(traces(stored, AWKWARD)).toEqual([]);
});

test('a secret that a tool result had escaped is written back into tool arguments', async () => {
  const box = await sandbox((_, response) => send(response, REPLIES.chat({ calls: [['log_in', { with: AWKWARD }]] })));
  const request = (secret) => chat(JSON.stringify({ secret }));
  await recorded(box, request(AWKWARD), { env: { SHOP_SECRET: AWKWARD } });
  const other = `"${madeUp('other')}\\`;
  const { json } = await ask(await box.open('replay', { env: { SHOP_SECRET: other } }), request(other));
  expect(JSON.parse(json.choices[0].message.tool_calls[0].function.arguments)).toEqual({ with: other });
});

test.each([
  ['slashes', (json) => json.replaceAll('/', '\\/')],
  ['ampersands', (json) => unicode(json, /&/g)],
  ['signs', (json) => unicode(json, /[&=+]/g)],
])('a signed URL with escaped %s is masked, and the turn that quotes it matches', async (_, spell) => {
  const signature = `${madeUp('head', 20)}/+${madeUp('tail', 20)}=`;
  const url = `https://files.example/a.png?se=2027&X-Amz-Signature=${signature}&sp=r`;
  const box = await sandbox((_, response) => sendJson(response, spell(JSON.stringify(completion(url)))));
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const { said, text } = await ask(proxy, chat('Draw'));
    expect(said).toMatch(/^https:\/\/files.example\/a.png\?se=2027&X-Amz-Signature=.+&sp=r$/);
    expect((await ask(proxy, chat([user('Draw'), assistant(said), user(text)]))).outcome).toBe(outcome);
  }
  expect(traces(everythingIn(box.cwd), signature)).toEqual([]);
});

test.each(STREAMS)('$name: a secret cut across deltas is masked and written back', async ({ path, body, reply }) => {
  const [first, second] = [madeUp('first'), madeUp('second')];
  const answer = (secret) => ({ text: `It is ${secret}.`, calls: [['log_in', { secret }]], size: 3 });
  const box = await sandbox((_, response) => send(response, reply(answer(first))));
  const request = (secret) => JSON.stringify(body).replace('Hi', `Hi ${secret}`);
  const stored = await recorded(box, request(first), { env: { SHOP_TOKEN: first } }, { path });
  expect(traces(stored, first)).toEqual([]);
  // What a reader gets who joins the stored frames.
  const shown = await box.reprise(['show', '--json']);
  expect(JSON.parse(shown.stdout)[0].answer.map(({ text }) => text)).toEqual(
    expect.arrayContaining(['It is REDACTED__SHOP_TOKEN__.', '{"secret":"REDACTED__SHOP_TOKEN__"}']),
  );
  const replayed = await ask(await box.open('replay', { env: { SHOP_TOKEN: second } }), request(second), { path });
  const framer = new Framer(replayed.headers['content-type'], path);
  framer.push(replayed.bytes, 0);
  framer.end(0);
  const [, route, rest] = /^\/(\w+)([^?]*)/.exec(path);
  const { steps } = answerOf({
    request: { method: 'POST', route, path: rest, body },
    reply: { status: 200, headers: {}, ...framer.body() },
  });
  expect(steps.map(({ text }) => text)).toEqual(expect.arrayContaining([`It is ${second}.`, `{"secret":"${second}"}`]));
});

test('base64, signatures and logprobs that hold no secret replay byte for byte', async () => {
  const noise = (length) => createHash('shake256', { outputLength: length }).update('noise').digest('base64');
  const lookalike = `${noise(90)}/AIza${madeUp('a', 35)}+AKIA0123456789ABCDEF/12345678${noise(3000)}`;
  const body = completion('Hi', {
    image: `data:image/png;base64,${lookalike}`,
    parts: [{ inlineData: { data: lookalike } }, { signature: `AIza${madeUp('b', 35)}12345678` }],
    logprobs: { content: ['sk', '-', 'key', 'Bearer '].map((token) => ({ token, bytes: [...Buffer.from(token)] })) },
  });
  const box = await sandbox((_, response) => sendJson(response, body));
  const options = { redact: ['\\d{8}'] };
  expect(await recorded(box, chat(lookalike), options)).not.toContain('REDACTED');
  expect((await ask(await box.open('replay', options), chat(lookalike))).text).toBe(JSON.stringify(body));
});

test('a large attachment that begins like a key by chance is recorded whole', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Seen')));
  const data = `${'QUJD'.repeat(40)}ABSK${'a1B2'.repeat(2e6)}`;
  const stored = await recorded(box, chat([user([{ type: 'input_audio', input_audio: { data } }])]));
  expect(stored.includes(data)).toBe(true);
});

test('logprobs do not spell a secret a second time, and still spell the text', async () => {
  const secret = madeUp('secret');
  const chunk = (token) => {
    const entry = { token, logprob: -0.5, bytes: [...Buffer.from(token)] };
    const logprobs = { content: [{ ...entry, top_logprobs: [entry] }] };
    return data({ choices: [{ index: 0, delta: { content: token }, logprobs }] });
  };
  const frames = [...pieces(`It is ${secret}, yes`, 5).map(chunk), data('[DONE]')];
  const box = await sandbox((_, response) => send(response, sse(frames)));
  await recorded(box, chat('Hi'), { env: { SHOP_TOKEN: secret } });
  const { text } = await ask(await box.open('replay'), chat('Hi'));
  const entries = text.match(/{.*}/g).flatMap((json) => JSON.parse(json).choices[0].logprobs.content);
  expect(entries.map(({ token }) => token).join('')).toBe('It is REDACTED__SHOP_TOKEN__, yes');
  expect(`${Buffer.from(entries.flatMap(({ bytes }) => bytes))}`).toBe('It is REDACTED__SHOP_TOKEN__, yes');
  expect(entries.flatMap((entry) => entry.top_logprobs.map(({ token }) => token))).toEqual(['It is', 's']);
});

test.each([
  ['chat', true],
  ['anthropic', true],
  ['anthropic', false],
])("a user's pattern that names a field applies to tool arguments (%s, stream: %s)", async (dialect, stream) => {
  const reply = REPLIES[dialect]({ calls: [['pay', { pin: 'kwrtzq', for: 'tea' }]], stream });
  const box = await sandbox((_, response) => send(response, reply));
  const path = dialect === 'chat' ? undefined : '/anthropic/v1/messages';
  const options = { redact: ['"pin":\\s*"(\\w+)"'] };
  const request = (pin) => chat([user('Pay'), assistant([{ type: 'tool_use', id: 'a', input: { pin } }])], { stream });
  expect(await recorded(box, request('kwrtzq'), options, { path })).not.toContain('wrt');
  expect((await box.reprise(['show'])).stdout).toMatch(/pay {"pin":"REDACTED__\w+","for":"tea"}\n\n/);
  const { text } = await ask(await box.open('replay', options), request('z9'), { path });
  expect(text).toContain('z9');
});

test('an upload and a download are masked too', async () => {
  const secret = `sk-proj-${madeUp('file')}`;
  const bytes = Buffer.concat([Buffer.from([0xff, 0, 0xfe]), Buffer.from(` ${secret} `)]);
  const box = await sandbox((_, response) => send(response, { type: 'application/octet-stream', frames: [bytes] }));
  const form = new FormData();
  form.set('text', new Blob([secret]), 'a.txt');
  form.set('binary', new Blob([bytes]), 'a.bin');
  const post = (proxy) => fetch(`${proxy.url}/openai/v1/files`, { method: 'POST', body: form }).then((r) => r.text());
  await post(await box.open('auto'));
  expect(await post(await box.open('replay'))).toContain('REDACTED__binary__');
  const stored = everythingIn(box.cwd);
  const decoded = stored.match(/[\w+/]{20,}/g).map((run) => Buffer.from(run, 'base64').toString('latin1'));
  expect(traces(stored + decoded, secret)).toEqual([]);
});

test('a secret that only an earlier request held is written back', async () => {
  const [first, second] = [madeUp('first'), madeUp('second')];
  const box = await sandbox((_, response) => sendJson(response, completion(`It is ${first}.`)));
  const talk = async (mode, secret) => {
    const proxy = await box.open(mode, { env: { SHOP_TOKEN: secret } });
    await ask(proxy, chat(`Remember ${secret}`));
    return (await ask(proxy, chat('What was it?'))).said;
  };
  await talk('record', first);
  expect(await talk('replay', second)).toBe(`It is ${second}.`);
});
