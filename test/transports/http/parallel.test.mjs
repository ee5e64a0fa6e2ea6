import { renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** Sends all at once, and gives the questions in the order in which their replies ended. */
async function race(proxy, questions, rest) {
  const ended = [];
  await Promise.all(questions.map((each) => ask(proxy, chat(each, rest)).then(() => ended.push(each))));
  return ended.join('');
}

/** Makes the upstream wait for all the questions of `order`, and then answer them in that order. */
function answerIn(box, order, { answer = echo, apartMs = 0 } = {}) {
  const waiting = new Map();
  box.upstream.answer = async (request, response) => {
    waiting.set(request.json.messages.at(-1).content, () => answer(request, response));
    if (waiting.size < order.length) return;
    for (const question of order) {
      await sleep(apartMs);
      waiting.get(question)();
    }
  };
}

async function recorded(order, { rest, mode = 'auto', box, ...options } = {}) {
  box ??= await sandbox();
  answerIn(box, order, options);
  const proxy = await box.open(mode);
  const seen = await race(proxy, [...order].sort(), rest);
  await proxy.stop();
  return { box, seen };
}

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

const CHUNK = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'Hi' }, finish_reason: 'stop' }] })}\n\n`;
const stream = (_, response) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`${CHUNK}data: [DONE]\n\n`);

test.each([
  ['a small cassette', 'cab', {}],
  ['a cassette that is read lazily', 'jcahbigdfe', {}],
  ['streams', 'cab', { answer: stream, rest: { stream: true } }],
])('replies end in the order of the recording, however close: %s', async (_, order, options) => {
  const { box, seen } = await recorded(order, options);
  expect(await race(await box.open('replay'), [...order].sort(), options.rest)).toBe(seen);
});

test('the order holds with --pace, and again for each run under a bare serve', async () => {
  const { box, seen } = await recorded('cab');
  expect(await race(await box.open('replay', { pace: 0.01 }), [...'abc'])).toBe(seen);
  const server = await box.serve('replay');
  for (let run = 0; run < 3; run++) expect(await race(server, [...'abc'])).toBe(seen);
});

test('a filtered run gets its replies, in their order', async () => {
  const { box } = await recorded('dcba', { apartMs: 5 });
  const proxy = await box.open('replay');
  expect(await race(proxy, [...'ac'])).toBe('ca');
  expect((await ask(proxy, chat('b'))).said).toBe('re: b');
});

test('a stream that waits for its turn has sent all but its end, and closing the take ends it', async () => {
  const { box } = await recorded('ba', { answer: stream, rest: { stream: true }, apartMs: 5 });
  const proxy = await box.open('replay');
  const reply = await fetch(proxy.url + CHAT, {
    method: 'POST',
    body: JSON.stringify(chat('a', { stream: true })),
    headers: { 'content-type': 'application/json' },
  });
  const [text] = await Promise.all([reply.text(), proxy.stop()]);
  expect(text).toBe(`${CHUNK}data: [DONE]\n\n`);
});

test('a slow call waits for each step of a chain that ran beside it', async () => {
  const box = await sandbox();
  const run = async (proxy, release) => {
    const ended = [];
    const step = (question) => ask(proxy, chat(question)).then(() => ended.push(question));
    const slow = step('s');
    for (const question of 'abc') await step(question);
    release?.();
    await slow;
    return ended.join('');
  };
  let release;
  box.upstream.answer = (request, response) => {
    if (request.json.messages[0].content === 's') release = () => echo(request, response);
    else vi.waitUntil(() => release, { interval: 2 }).then(() => echo(request, response));
  };
  await run(await box.open('auto'), () => release());
  expect(await run(await box.open('replay'))).toBe('abcs');
});

test('sequential calls are saved with no order', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  for (const question of 'ab') await ask(proxy, chat(question));
  await proxy.stop();
  expect(Object.values(box.files()).join()).not.toContain('endedAfter');
});

test('recording again keeps the files if the order is the same, and otherwise saves the new order', async () => {
  const { box } = await recorded('cab', { apartMs: 10 });
  const before = box.files();
  await recorded('cab', { box, mode: 'record', apartMs: 10 });
  expect(box.files()).toEqual(before);
  const { seen } = await recorded('cba', { box, mode: 'record', apartMs: 10 });
  expect(await race(await box.open('replay'), [...'abc'])).toBe(seen);
});

test('a call that auto adds to a group keeps its place after the replayed ones', async () => {
  const { box } = await recorded('cb', { apartMs: 5 });
  let release;
  box.upstream.answer = (request, response) => {
    release = () => echo(request, response);
  };
  const proxy = await box.open('auto');
  const live = ask(proxy, chat('a'));
  await vi.waitUntil(() => release);
  await race(proxy, [...'bc']);
  release();
  await live;
  expect(await race(await box.open('replay'), [...'abc'])).toBe('cba');
});

test('the order survives a renamed file, and recordings that name each other in a circle still replay', async () => {
  const { box } = await recorded('ba', { apartMs: 5 });
  const name = Object.keys(box.files()).find((each) => path.basename(each).startsWith('b'));
  renameSync(path.join(box.dir, name), path.join(box.dir, path.dirname(name), 'renamed.json'));
  expect(await race(await box.open('replay'), [...'ab'])).toBe('ba');
  editExchanges(box, (exchange) => Object.assign(exchange, { endedAfter: `renamed.json#${exchange.id}` }));
  expect(await race(await box.open('replay'), [...'ab'])).toHaveLength(2);
});

test('recordings with no noted order get it from their times, but only within one recorded take', async () => {
  const { box } = await recorded('abc');
  const ms = { a: 90_000, b: 30_000, c: 60_000 };
  keepOnlyTimes(box, ms);
  expect(await race(await box.open('replay'), [...'abc'])).toBe('bca');
  keepOnlyTimes(box, ms, (question) => ms[question]);
  const proxy = await box.open('replay');
  const timers = vi.spyOn(globalThis, 'setTimeout');
  await ask(proxy, chat('a'));
  expect(timers.mock.calls.map(([, delay]) => delay)).not.toContain(50);
  timers.mockRestore();
});

test.each([
  ['in its own conversation', (name, answer) => [user('Pick'), assistant(answer), user(`Go on, ${name}`)]],
  ['in another', (name, answer) => [user(`${name} picked ${answer}`)]],
])('a miss says that equal parallel requests cannot be told apart, with the answer quoted %s', async (_, quoting) => {
  const box = await sandbox(async (request, response) => {
    const said = box.upstream.seen.length === 1 ? 'apple' : 'pear';
    await vi.waitUntil(() => box.upstream.seen.length > 1, { interval: 2 });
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
