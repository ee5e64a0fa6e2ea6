import { randomUUID } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ask, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const frame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
function openStream(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  return response;
}
const exchangesOf = (box) => Object.values(box.files()).flatMap((text) => JSON.parse(text).exchanges);
const streamIn = (box) => exchangesOf(box).find(({ request }) => request.method === 'GET');

/** Sessions whose streams never end. Each message is answered on them, before its own request is. */
async function sessionsBox({ refusals = 0, extra = [] } = {}) {
  const streams = new Map();
  let count = 0;
  return sandbox((request, response) => {
    const [, id] = /sessions\/(\w+)/.exec(request.url) ?? [];
    if (!id) return sendJson(response, { id: `sesn_0000${++count}`, type: 'session' });
    if (request.method === 'GET') return streams.set(id, openStream(response));
    if (refusals-- > 0) return sendJson(response, { type: 'error' }, 529, { 'retry-after-ms': '1' });
    const content = [{ type: 'text', text: `re: ${request.json.events[0].content[0].text}` }];
    const idle = { type: 'session.status_idle', stop_reason: { type: 'end_turn' } };
    for (const event of [...extra, { type: 'agent.message', content }, idle]) streams.get(id).write(frame(event));
    sendJson(response, { data: [] });
  });
}

async function openSession(proxy) {
  const { sessions } = new Anthropic({ baseURL: proxy.baseUrl('anthropic'), apiKey: 'key' }).beta;
  const { id } = await sessions.create({ agent: 'agent_1', environment_id: 'env_1' });
  return {
    listen: async () => (await sessions.events.stream(id))[Symbol.asyncIterator](),
    say: (text) => sessions.events.send(id, { events: [{ type: 'user.message', content: [{ type: 'text', text }] }] }),
  };
}

async function untilIdle(events) {
  const said = [];
  for (let next = await events.next(); next.value.type !== 'session.status_idle'; next = await events.next())
    said.push(next.value.content?.[0].text ?? '');
  return said.join('');
}

/** Gives the messages and their answers, in the order in which the client saw them. */
async function talk(proxy, texts, { streamsOnce = true } = {}) {
  const { listen, say } = await openSession(proxy);
  const log = [];
  let events;
  for (const text of texts) {
    events ??= await listen();
    const answered = untilIdle(events).then((said) => log.push(said));
    answered.catch(() => {});
    // An event that was sent too early would arrive during this round trip.
    await fetch(`${proxy.url}/livez`);
    log.push(text);
    await say(text);
    await answered;
    if (!streamsOnce) events = void (await events.return());
  }
  await events?.return();
  return log;
}

const TALK = ['one', 're: one', 'two', 're: two'];

test.each([true, false])('a session replays in step, also again under serve (one stream: %s)', async (streamsOnce) => {
  const box = await sessionsBox();
  let proxy = await box.open('auto');
  expect(await talk(proxy, ['one', 'two'], { streamsOnce })).toEqual(TALK);
  expect(await proxy.stop()).toMatchObject({ ok: true, unrecorded: [], counts: { recorded: streamsOnce ? 4 : 5 } });
  expect(exchangesOf(box).filter(({ endedAfter }) => endedAfter)).toEqual([]);
  proxy = await box.open('replay');
  expect(await talk(proxy, ['one', 'two'], { streamsOnce })).toEqual(TALK);
  expect(await proxy.stop()).toMatchObject({ ok: true, unused: [] });

  const { url, stop } = await box.serve('replay');
  const served = { url, baseUrl: (route) => `${url}/${route}` };
  for (const _ of [1, 2]) expect(await talk(served, ['one', 'two'], { streamsOnce })).toEqual(TALK);
  expect((await stop()).code).toBe(0);
});

test.each(['replay', 'auto'])('in %s, a changed message misses and gets none of the old events', async (mode) => {
  const box = await sessionsBox();
  await talk(await box.open('auto'), ['one', 'two']);
  const proxy = await box.open(mode);
  const { listen, say } = await openSession(proxy);
  const events = await listen();
  await say('one');
  expect(await untilIdle(events)).toBe('re: one');
  const broken = expect(events.next()).rejects.toThrow('may cause the events of this stream has missed');
  await expect(say('three')).rejects.toThrow('has no recording');
  await broken;
  expect((await proxy.stop()).counts).toMatchObject({ missed: 1, recorded: 0 });
});

test('recording again keeps the events tied to their messages, changed or not', async () => {
  const box = await sessionsBox();
  for (const last of ['two', 'two', 'three']) {
    await talk(await box.open('record'), ['one', last]);
    expect(await talk(await box.open('replay'), ['one', last])).toEqual(['one', 're: one', last, `re: ${last}`]);
  }
});

test("a message's retry stands for it, and its fresh id is written into the events", async () => {
  const box = await sessionsBox({ refusals: 1 });
  const rules = [{ bind: '[0-9a-f-]{36}' }];
  await talk(await box.open('auto', { rules }), [`order ${randomUUID()}`]);
  const text = `order ${randomUUID()}`;
  expect(await talk(await box.open('replay', { rules }), [text])).toEqual([text, `re: ${text}`]);
});

test('two sessions do not wait for each other', async () => {
  const box = await sessionsBox();
  const run = async (proxy, order) => {
    const sessions = [await openSession(proxy), await openSession(proxy)];
    const streams = [await sessions[0].listen(), await sessions[1].listen()];
    for (const at of order) {
      await sessions[at].say(`to ${at}`);
      expect(await untilIdle(streams[at])).toBe(`re: to ${at}`);
    }
    // The streams are still open.
    expect(await proxy.stop()).toMatchObject({ ok: true, unrecorded: [] });
  };
  await run(await box.open('auto'), [0, 1]);
  await run(await box.open('replay'), [1, 0]);
});

test('a stream that carried an error is not saved, and one that was silent is', async () => {
  const box = await sessionsBox({ extra: [{ type: 'session.error', error: { type: 'model_overloaded_error' } }] });
  let proxy = await box.open('auto');
  await talk(proxy, ['one']);
  expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining('the stream carried an error')]);
  for (const mode of ['record', 'replay']) {
    proxy = await box.open(mode);
    await (await openSession(proxy)).listen();
    expect(await proxy.stop()).toMatchObject({ ok: true, unrecorded: [] });
  }
});

/** Every response has the same id. With `isEndless`, its stream never gets to the last event. */
function responsesBox({ isEndless } = {}) {
  let input;
  return sandbox((request, response) => {
    const made = { id: 'resp_0001', object: 'response', status: 'queued', output: [] };
    if (request.method === 'POST') input = request.json.input;
    if (request.method === 'POST') return sendJson(response, made);
    openStream(response).write(frame({ type: 'response.output_text.delta', delta: `re: ${input}` }));
    const last = frame({ type: 'response.completed', response: { ...made, status: 'completed' } });
    if (!isEndless) setTimeout(() => response.end(last), 20);
  });
}

async function retrieve(proxy, input, leavesAt) {
  const { responses } = new OpenAI({ baseURL: proxy.baseUrl('openai'), apiKey: 'key' });
  const { id } = await responses.create({ model: 'gpt-5', input, background: true });
  const seen = [];
  for await (const event of await responses.retrieve(id, { stream: true })) {
    seen.push(event.delta ?? event.type);
    if (event.type.endsWith(leavesAt)) break;
  }
  return seen;
}

test.each(['completed', 'delta'])('a response that is left at %s is saved whole', async (leavesAt) => {
  const box = await responsesBox();
  await retrieve(await box.open('auto'), 'one', leavesAt);
  expect(await retrieve(await box.open('replay'), 'one')).toEqual(['re: one', 'response.completed']);
  expect(streamIn(box).stream).toBeUndefined();
});

test('a changed request does not get the old stream of a response with the same id', async () => {
  const box = await responsesBox();
  await retrieve(await box.open('auto'), 'one', 'completed');
  expect(await retrieve(await box.open('auto'), 'two', 'delta')).toEqual(['re: two']);
});

test('a response that never finished replays as far as it came, and reading on is a miss', async () => {
  const box = await responsesBox({ isEndless: true });
  let proxy = await box.open('auto');
  await retrieve(proxy, 'one', 'delta');
  await proxy.stop(50);
  expect(streamIn(box).stream).toEqual({ leftMs: expect.any(Number) });
  expect(await retrieve(await box.open('replay'), 'one', 'delta')).toEqual(['re: one']);
  proxy = await box.open('replay');
  await expect(retrieve(proxy, 'one')).rejects.toThrow('the client had left it here');
  expect((await proxy.stop()).ok).toBe(false);
  expect((await box.reprise(['export'])).stderr).toContain('left out 1 event stream');
});

/** An unknown API, whose feed repeats the last job and then each new one. */
function feedBox() {
  let [feed, last] = [];
  return sandbox((request, response) => {
    if (request.method === 'GET') feed = openStream(response);
    else last = request.json.job;
    if (last) feed?.write(frame({ type: last }));
    if (request.method === 'POST') sendJson(response, {});
  });
}
const post = (proxy, job) => ask(proxy, { job }, { path: '/openai/v1/jobs' });

async function follow(proxy, before, during) {
  await post(proxy, before);
  const reply = await fetch(`${proxy.url}/openai/v1/feed`);
  if (!reply.ok) return (await reply.json()).error.message;
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  const next = async () => /event: (\w+)/.exec((await reader.read()).value)[1];
  const seen = [await next()];
  await post(proxy, during);
  seen.push(await next());
  await reader.cancel();
  return seen;
}

test('in an unknown API, events follow any request to the route that changes something', async () => {
  const box = await feedBox();
  for (const mode of ['auto', 'record', 'replay'])
    expect(await follow(await box.open(mode), 'a', 'b')).toEqual(['a', 'b']);
  expect(await follow(await box.open('replay'), 'c', 'b')).toContain('recorded after a request that has changed');
  expect(await follow(await box.open('auto'), 'a', 'c')).toEqual(['a', 'error']);
  // The feed goes live, so the recorded job must too.
  expect(await follow(await box.open('auto'), 'c', 'b')).toEqual(['c', 'b']);
  for (const first of ['a', 'c']) expect(await follow(await box.open('replay'), first, 'b')).toEqual([first, 'b']);
});

test('a stream that waits for a request which is not sent says so', async () => {
  const box = await sessionsBox();
  await talk(await box.open('auto'), ['one']);
  const proxy = await box.open('replay');
  const { listen } = await openSession(proxy);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await listen();
  vi.advanceTimersByTime(10_000);
  vi.useRealTimers();
  expect(proxy.report().unused).toEqual([
    expect.stringMatching(/kept waiting: its next event follows POST .*events.*, which has not been sent/),
  ]);
});
