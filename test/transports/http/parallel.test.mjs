import { renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

// However busy the machine, no request is given up on here. `test/take/reply-queue.test.mjs` covers the limit.
vi.mock('../../../src/take/order-delays.ts', async (original) => ({ ...(await original()), LONGEST_WAIT_MS: 600_000 }));

/** Sends all at once, and gives the questions in the order in which their replies ended. */
async function race(proxy, questions, rest, ended = []) {
  await Promise.all([...questions].sort().map((each) => ask(proxy, chat(each, rest)).then(() => ended.push(each))));
  return ended.join('');
}

/** Holds each request at the upstream, and gives a function that answers one once it has come. */
function holdAnswers(box, answer = echo) {
  const held = new Map();
  box.upstream.answer = (request, response) => held.set(request.json.messages.at(-1).content, [request, response]);
  return {
    held,
    release: async (question, how = answer) => how(...(await until(() => held.get(question)))),
  };
}

const until = (check) => vi.waitUntil(check, { interval: 2, timeout: 30_000 });

/** Records overlapping calls that end in `order`: each once the client has the last, or with `atOnce` in one burst. */
async function recorded(order, { rest, mode = 'auto', box, answer, atOnce } = {}) {
  box ??= await sandbox();
  const { held, release } = holdAnswers(box, answer);
  const proxy = await box.open(mode);
  const ended = [];
  const racing = race(proxy, order, rest, ended);
  await until(() => held.size === order.length);
  // Times of a few milliseconds cannot show an overlap.
  await sleep(10);
  for (const question of order) {
    await release(question);
    if (!atOnce) await until(() => ended.includes(question));
  }
  const seen = await racing;
  await proxy.stop();
  return { box, seen };
}

const fileOf = (box, question) =>
  path.join(
    box.dir,
    Object.keys(box.files()).find((name) => path.basename(name).startsWith(`${question}-`)),
  );

function editExchanges(box, edit) {
  for (const [name, text] of Object.entries(box.files())) {
    const file = JSON.parse(text);
    for (const exchange of file.exchanges) edit(exchange, exchange.request.body.messages[0].content);
    writeFileSync(path.join(box.dir, name), JSON.stringify(file));
  }
}

/** Takes the noted order out, and makes each call begin at one moment and take the time that `ms` gives for it. */
const keepOnlyTimes = (box, ms, takeAgeMs = () => 0) =>
  editExchanges(box, (exchange, question) => {
    Object.assign(exchange, { endedAfter: undefined, recordedAt: '2027-01-02T10:00:00.000+00:00' });
    exchange.takeAgeMs = takeAgeMs(question);
    exchange.reply.ms = String(ms[question]);
  });

const chunk = (finish) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'Hi' }, finish_reason: finish }] })}\n\n`;
const [START, FINISH, DONE] = [chunk(null), chunk('stop'), 'data: [DONE]\n\n'];
const begin = (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const STREAMS = { answer: (_, response) => begin(_, response).end(START + FINISH + DONE), rest: { stream: true } };

const open = (proxy, question) =>
  fetch(proxy.url + CHAT, {
    method: 'POST',
    body: JSON.stringify(chat(question, STREAMS.rest)),
    headers: { 'content-type': 'application/json' },
  }).then(({ body }) => body.pipeThrough(new TextDecoderStream()).getReader());

test.each([
  ['a small cassette', 'cab', {}],
  ['a cassette that is read lazily', 'jcahbigdfe', {}],
  ['streams', 'cab', STREAMS],
  ['--pace', 'cab', STREAMS, { pace: 0.01 }],
])('replies end in the order of the recording, however close: %s', async (_, order, options, replay) => {
  const { box, seen } = await recorded(order, { ...options, atOnce: true });
  expect(await race(await box.open('replay', replay), order, options.rest)).toBe(seen);
});

test('a stream that waits for a request sends all before its finish_reason, and closing the take ends it', async () => {
  const { box } = await recorded('ba', STREAMS);
  const proxy = await box.open('replay');
  const reader = await open(proxy, 'a');
  expect((await reader.read()).value).toBe(START);
  const [{ value }] = await Promise.all([reader.read(), proxy.stop()]);
  expect(value).toBe(FINISH + DONE);
});

test('a stream counts as ended when it closes, not at its finish_reason', async () => {
  const box = await sandbox();
  const { release } = holdAnswers(box, STREAMS.answer);
  const proxy = await box.open('auto');
  const [a, b] = [open(proxy, 'a'), ask(proxy, chat('b', STREAMS.rest))];
  await until(() => box.upstream.seen.length === 2);
  await release('a', (_, response) => begin(_, response).write(FINISH));
  await (await a).read();
  await release('b');
  await b;
  await release('a', (_, response) => response.end(DONE));
  await (await a).read();
  expect(await race(await box.open('replay'), 'ab', STREAMS.rest)).toBe('ba');
});

test('a slow call waits for each step of a chain that ran beside it', async () => {
  const box = await sandbox();
  const run = async (proxy, release) => {
    const ended = [];
    const step = (question) => Promise.all([race(proxy, question, {}, ended), release?.(question)]);
    const slow = race(proxy, 's', {}, ended);
    if (release) await until(() => box.upstream.seen.length);
    for (const question of 'abc') await step(question);
    await release?.('s');
    return slow;
  };
  await run(await box.open('auto'), holdAnswers(box).release);
  expect(await run(await box.open('replay'))).toBe('abcs');
});

test('sequential calls are saved with no order, even if a complete stream is still open', async () => {
  const box = await sandbox();
  const { release } = holdAnswers(box);
  const proxy = await box.open('auto');
  const [reader] = await Promise.all([
    open(proxy, 'a'),
    release('a', (_, response) => begin(_, response).write(FINISH + DONE)),
  ]);
  await reader.read();
  for (const question of 'bc') await Promise.all([ask(proxy, chat(question)), release(question)]);
  await release('a', (_, response) => response.end());
  await proxy.stop();
  expect(Object.keys(box.files())).toHaveLength(3);
  expect(Object.values(box.files()).join()).not.toContain('endedAfter');
});

test('recording the same replies again changes nothing but the order, if that', async () => {
  const { box } = await recorded('cab');
  const before = box.files();
  await recorded('cab', { box, mode: 'record' });
  expect(box.files()).toEqual(before);
  await recorded('bca', { box, mode: 'record' });
  const unordered = (files) => Object.values(files).map((text) => text.replace(/ *"endedAfter".*\n/, ''));
  expect(unordered(box.files())).toEqual(unordered(before));
  expect(await race(await box.open('replay'), 'abc')).toBe('bca');
});

test('a call that auto adds to a group ends after the replayed ones', async () => {
  const { box } = await recorded('cb');
  const { held, release } = holdAnswers(box);
  const proxy = await box.open('auto');
  const live = ask(proxy, chat('a'));
  await until(() => held.size);
  await race(proxy, 'bc');
  await Promise.all([live, release('a')]);
  expect(await race(await box.open('replay'), 'abc')).toBe('cba');
});

test('the order survives a renamed and a deleted file, and recordings that name each other still replay', async () => {
  const { box } = await recorded('edcba');
  rmSync(fileOf(box, 'c'));
  renameSync(fileOf(box, 'e'), path.join(box.dir, 'default', 'renamed.json'));
  expect(await race(await box.open('replay'), 'abde')).toBe('edba');
  editExchanges(box, (exchange) => Object.assign(exchange, { endedAfter: `renamed.json#${exchange.id}` }));
  expect(await race(await box.open('replay'), 'abde')).toHaveLength(4);
});

test('recordings with no noted order get it from their times, but only within one recorded take', async () => {
  const { box } = await recorded('abc');
  const ms = { a: 90_000, b: 30_000, c: 60_000 };
  keepOnlyTimes(box, ms);
  expect(await race(await box.open('replay'), 'abc')).toBe('bca');
  keepOnlyTimes(box, ms, (question) => ms[question]);
  expect((await ask(await box.open('replay'), chat('a'))).said).toBe('re: a');
});

test.each([
  ['in its own conversation', (name, answer) => [user('Pick'), assistant(answer), user(`Go on, ${name}`)]],
  ['in another', (name, answer) => [user(`${name} picked ${answer}`)]],
])('a miss says that equal parallel requests cannot be told apart, with the answer quoted %s', async (_, quoting) => {
  const box = await sandbox(async (request, response) => {
    const said = box.upstream.seen.length === 1 ? 'apple' : 'pear';
    await until(() => box.upstream.seen.length > 1);
    await sleep(10);
    sendJson(response, completion(request.json.messages[0].content === 'Pick' ? said : 'Fine'));
  });
  const pick = (proxy) => Promise.all([ask(proxy, chat('Pick')), ask(proxy, chat('Pick'))]);
  let proxy = await box.open('auto');
  await pick(proxy);
  await ask(proxy, chat(quoting('Ann', 'apple')));
  await ask(proxy, chat(quoting('Bob', 'pear')));
  proxy = await box.open('replay');
  await pick(proxy);
  const { text } = await ask(proxy, chat(quoting('Ann', 'pear')));
  expect(text).toContain('Equal requests that are sent in parallel cannot be told apart');
});
