import { describe, expect, test } from 'vitest';
import { ask, chat, completion, sendJson } from '../../support/chat.mjs';
import { data, STREAMS, send, sse } from '../../support/providers.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** Records one request with each reply in turn, and says whether the second changed a file. */
async function isRewritten(replies, body, options) {
  const box = await sandbox((_, response) => replies[box.upstream.seen.length - 1](response));
  const files = [];
  while (files.length < 2) {
    const proxy = await box.open('record');
    await ask(proxy, body, options);
    await proxy.stop();
    files.push(JSON.stringify(box.files()));
  }
  return files[0] !== files[1];
}

describe.each(STREAMS)('$name', ({ path, body, reply }) => {
  const [open, close] = [
    ['open', { id: 'one' }],
    ['close', { id: 'one' }],
  ];
  const first = { text: 'Opening, then closing.', calls: [open, close] };

  test.each([
    ['ids, clocks and chunking', {}, false],
    ['a word', { text: 'Opening, then closing!' }, true],
    ['an argument called id', { calls: [open, ['close', { id: 'two' }]] }, true],
    ['an empty argument', { calls: [open, ['close', { id: 'one', tags: [] }]] }, true],
    ['the order of the calls', { calls: [close, open] }, true],
  ])('a change in %s', async (_, change, expected) => {
    const answers = [first, { ...first, run: 2, size: 7, ...change }];
    const replies = answers.map((answer) => (response) => send(response, reply(answer)));
    expect(await isRewritten(replies, body, { path })).toBe(expected);
  });
});

test.each([
  ['its id and date of birth', [{ id: 'job_first', created_at: 1 }], [{ created_at: 2, id: 'job_second' }], false],
  ['a time that is the answer', [{ departure_time: '10:00' }], [{ departure_time: '11:00' }], true],
  ['a count of what it created', [{ created: 3 }], [{ created: 5 }], true],
  ['whether it is done', [{ completed_at: null }], [{ completed_at: 1800000000 }], true],
  ['the twentieth digit', ['{"n":12345678901234567890}'], ['{"n":12345678901234567891}'], true],
  ['an id too short to follow', [{ id: 'j1' }], [{ id: 'j2' }], true],
  ['where it leads', [{}, 202, { location: '/v1/jobs/a' }], [{}, 202, { location: '/v1/jobs/b' }], true],
])('another API with a change in %s', async (_, first, second, expected) => {
  const replies = [first, second].map((reply) => (response) => sendJson(response, ...reply));
  expect(await isRewritten(replies, {}, { path: '/openai/v1/jobs' })).toBe(expected);
});

test.each([
  ['the bookkeeping that it repeats', (n) => ({ prompt_cache_key: `ses_${n}`, metadata: { run: n } }), false],
  ['the date that it repeats', (n) => ({ instructions: `Today is 2027-01-0${n}.` }), false],
  ['the instructions of a stored prompt', (n) => ({ instructions: `Give ${n} answers.` }), true],
  ["an id in a built-in tool's action", (n) => ({ output: [{ action: { env: { build_id: `b${n}` } } }] }), true],
  ["an id among a call's parameters", (n) => ({ tool_calls: [{ parameters: { order_id: `o${n}` } }] }), true],
])('a generation with a change in %s', async (_, make, expected) => {
  const replies = [1, 2].map((n) => (response) => sendJson(response, { output: [], ...make(n) }));
  expect(await isRewritten(replies, { input: 'Hi' }, { path: '/openai/v1/responses' })).toBe(expected);
});

test.each([
  ['sound', (n) => ({ audio: { data: `AAA${n}` } })],
  ['citations', (n) => ({ annotations: [{ url: `https://a.example/${n}` }] })],
])('a stream whose %s came in another order is written', async (_, deltaOf) => {
  const streamOf = (order) =>
    sse([...order.map((n) => data({ choices: [{ delta: deltaOf(n) }] })), 'data: [DONE]\n\n']);
  const replies = [streamOf([1, 2]), streamOf([2, 1])].map((stream) => (response) => send(response, stream));
  expect(await isRewritten(replies, chat('Hi'))).toBe(true);
});

test.each([
  ['in a sentence', ''],
  ['in another cassette', '/c/other'],
])('a new trajectory that quotes a changed id %s still replays', async (_, prefix) => {
  const box = await sandbox(({ url }, response) =>
    sendJson(response, url.endsWith('/files') ? { id: `file-run${box.upstream.seen.length}` } : completion('Read')),
  );
  const upload = async (proxy) => (await ask(proxy, {}, { path: '/openai/v1/files' })).json.id;
  await upload(await box.open('record'));
  for (const mode of ['record', 'replay']) {
    const proxy = await box.open(mode);
    const path = `${prefix}/openai/v1/chat/completions`;
    expect((await ask(proxy, chat(`Read ${await upload(proxy)}, please.`), { path })).status).toBe(200);
  }
});

test('a recording that is refreshed for its age is written even if it is the same', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Same')));
  await ask(await box.open('auto'), chat('Hi'));
  await box.open('replay');
  const [[name, text]] = Object.entries(box.files());
  box.write(`cassettes/${name}`, text.replace(/"recordedAt": "[\d-]+/, '"recordedAt": "2020-01-01'));
  expect((await ask(await box.open('auto', { maxAge: '30d' }), chat('Hi'))).outcome).toBe('recorded');
  expect((await ask(await box.open('auto', { maxAge: '30d' }), chat('Hi'))).outcome).toBe('replayed');
});
