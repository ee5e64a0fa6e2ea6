import { readFileSync } from 'node:fs';
import path from 'node:path';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { faultOf } from '../../../../src/kit/evals/canary/faults.ts';
import { Conversations } from '../../../../src/kit/evals/candidate/conversations.ts';
import { ask, assistant, chat, completion, echo, sendJson, user } from '../../../support/chat.mjs';
import { sandbox, startUpstream } from '../../../support/sandbox.mjs';
import { calling, converse, converseAll, filtered, shop, TOOLS } from '../verdict/shop.mjs';

const KEY = 'client-key-8Hq2mZx71LpA';
const sideOf = ({ headers }) => headers['x-reprise-canary'];
const sse = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const delta = (content, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;

async function canary(answer, rate, flags = [], { target = 'next', env } = {}) {
  const box = await sandbox(answer);
  const proxy = await box.serve('passthrough', ['--canary', target, '--canary-rate', rate, ...flags], { env });
  const control = (method, body) => ask(proxy, body, { path: '/_reprise/canary', method });
  return { box, proxy, state: async () => (await control('GET')).json, setRate: (rate) => control('PATCH', { rate }) };
}

test('a conversation stays on its side, and both sides show in the API, the metrics and the report', async () => {
  const { box, proxy, state } = await canary(shop(), '0.5', ['--report', 'out.md']);
  const sides = (await converseAll(proxy, 40)).map((replies) => [...new Set(replies.map(sideOf))].join());
  const given = sides.filter((side) => side === 'candidate').length;
  expect(new Set(sides)).toEqual(new Set(['current', 'candidate']));
  expect(box.upstream.seen.filter(({ json }) => json.model === 'next')).toHaveLength(3 * given);
  expect(await state()).toMatchObject({
    candidate: { conversations: given, calls: 3 * given, tokens: { input: 33 * given } },
    current: { conversations: 40 - given },
  });
  const metrics = await (await fetch(`${proxy.url}/metrics`)).text();
  expect(metrics).toContain(`reprise_canary_conversations_total{side="candidate"} ${given}\n`);
  expect(metrics).toContain('reprise_canary_faults_total{side="current",kind="error"} 0\n');
  expect(await proxy.stop()).toMatchObject({ code: 0, stderr: expect.stringContaining('✓ canary next') });
  expect(readFileSync(path.join(box.cwd, 'out.md'), 'utf8')).toMatch(new RegExp(`candidate +${3 * given} +${given} `));
});

test('the current model answers a call that fails before the client has a byte of it', async () => {
  const failures = {
    status: (response) => sendJson(response, { error: { message: `no access for ${KEY}` } }, 403),
    filtered,
    reset: (response) => response.destroy(),
    'inside a 200': (response) => sendJson(response, { error: 'no quota' }),
    'first event': (response) => sse(response).write(': wait\n\ndata: {"error":{"message":"overloaded"}}\n\n'),
    empty: (response) => sse(response).end(),
  };
  const { proxy, state } = await canary(
    (request, response) =>
      request.json.model === 'next' ? failures[request.json.messages[0].content](response) : echo(request, response),
    '1',
  );
  for (const name of Object.keys(failures)) {
    const reply = await ask(proxy, chat(name), { headers: { authorization: `Bearer ${KEY}` } });
    expect([reply.status, reply.said, sideOf(reply)]).toEqual([200, `re: ${name}`, 'current']);
  }
  const report = await state();
  expect(report).toMatchObject({ fallbacks: 6, candidate: { faults: { error: 5, refusal: 1 } } });
  const { code, stderr } = await proxy.stop();
  expect([code, stderr]).toEqual([1, expect.stringContaining('the candidate answered nothing')]);
  expect(stderr + JSON.stringify(report)).not.toContain(KEY);
});

test("a candidate's stream reaches the SDK as it comes, and one that then breaks is not answered twice", async () => {
  let open;
  const { box, proxy, state } = await canary((_, response) => {
    open = sse(response);
    open.write(delta('Hel'));
  }, '1');
  const client = new OpenAI({ baseURL: `${proxy.url}/openai/v1`, apiKey: KEY, maxRetries: 0 });
  const read = async (then) => {
    let text = '';
    for await (const { choices } of await client.chat.completions.create({ ...chat('hi'), stream: true })) {
      if (!text) then();
      text += choices[0].delta.content;
    }
    return text;
  };
  expect(await read(() => open.end(`${delta('lo', 'stop')}data: [DONE]\n\n`))).toBe('Hello');
  await expect(read(() => open.destroy())).rejects.toThrow();
  expect(box.upstream.seen.map(({ json }) => json.model)).toEqual(['next', 'next']);
  expect(await state()).toMatchObject({ fallbacks: 0, candidate: { answers: 1, faults: { error: 1 } } });
});

test('a bad candidate is halted, loses its conversations, and fails the run', async () => {
  const fault = ({ turn }) => turn === 1 && calling('refund', {});
  const { box, proxy, state, setRate } = await canary(shop(fault), '0.3');
  for (let order = 0; !(await state()).isHalted; order++) await converse(proxy, order);
  expect(box.upstream.seen.at(-1).json).toMatchObject({ model: 'gpt-4o', messages: { length: 5 } });
  expect(new Set((await converseAll(proxy, 20)).flat().map(sideOf))).toEqual(new Set(['current']));
  expect((await setRate(0.5)).json.error.message).toContain('The canary has halted');
  const { code, stderr } = await proxy.stop();
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /refund lacks the required "order"[\s\S]*✗ canary next: halted: broken tool calls in \d+ of its/,
  );
  expect(JSON.parse((await box.reprise(['runs', 'list', '--json'])).stdout)).toMatchObject([{ status: 'failed' }]);
});

test('a new rate is for new conversations, and 0 takes all back', async () => {
  const { proxy, setRate } = await canary(echo, '1');
  const second = chat([user('hi'), assistant('re: hi'), user('more')]);
  expect(sideOf(await ask(proxy, chat('hi')))).toBe('candidate');
  expect((await setRate(1e-12)).json.rate).toBe(1e-12);
  expect([sideOf(await ask(proxy, second)), sideOf(await ask(proxy, chat('new')))]).toEqual(['candidate', 'current']);
  await setRate(0);
  expect(sideOf(await ask(proxy, second))).toBe('current');
  for (const rate of [2, -1, '0.5']) expect((await setRate(rate)).status).toBe(400);
});

test('another provider gets its own key and the whole prompt, but nothing that it would have to store', async () => {
  const other = await startUpstream(echo);
  const { box, proxy, state } = await canary(echo, '1', ['--upstream', `local=${other.url}`], {
    target: 'local:next',
    env: { LOCAL_API_KEY: 'local-key-4Tn9wQe2' },
  });
  const headers = { authorization: `Bearer ${KEY}`, cookie: 'a=b' };
  const prompt = 'password: x7Kq9mZp2LwR4tYv';
  expect((await ask(proxy, chat(prompt, { api_key: 'short' }), { headers })).said).toBe(`re: ${prompt}`);
  await ask(proxy, chat('kept', { store: true }));
  await ask(proxy, chat('mail', { tools: [{ type: 'mcp' }] }));
  expect(other.seen).toMatchObject([
    { json: { model: 'next' }, headers: { authorization: 'Bearer local-key-4Tn9wQe2' } },
  ]);
  expect(JSON.stringify(other.seen)).not.toMatch(new RegExp(`${KEY}|cookie|short`));
  expect(box.upstream.seen).toHaveLength(2);
  expect(Object.values((await state()).skipped)).toEqual([1, 1]);
});

test.each([
  [['--mode', 'auto'], '--canary needs --mode passthrough'],
  [['--mode', 'passthrough', '--shadow', 'next'], 'not both'],
  [['--mode', 'passthrough', '--canary-rate', '5'], '--canary-rate must be'],
])('%j is refused', async (flags, message) => {
  const box = await sandbox();
  const refused = await box.reprise(['serve', '--port', '0', '--canary', 'next', ...flags]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

const request = (body, path = '/v1/chat/completions') => ({
  method: 'POST',
  route: 'openai',
  path,
  query: '',
  headers: {},
  form: 'json',
  body,
});
const reply = (body) => ({ status: 200, headers: {}, framing: 'whole', frames: [JSON.stringify(body)], times: [0] });

test('a conversation is known by an answer that it got, and not by one that only looks like it', () => {
  const conversations = new Conversations();
  const of = (...args) => conversations.of(request(...args), (number) => ({ number }));
  const answered = (body, answer, path) => conversations.noteAnswer(of(body, path), request(body, path), reply(answer));
  answered(chat('Is it raining?'), completion('Yes'));
  answered(chat('Refund 7'), completion(calling('refund', { order: 7, all: true })));
  answered({ model: 'm', input: 'hi' }, { object: 'response', id: 'resp_1', output: [] }, '/v1/responses');
  const respaced = calling('refund', {});
  respaced.tool_calls[0].function.arguments = '{"all": true, "order": 7}';
  const numbers = [
    of(chat([user('Is it raining?'), assistant('Yes'), user('And now?'), assistant('edited'), user('Sure?')])),
    of(chat([user('Refund 7'), respaced, { role: 'tool', content: 'done' }])),
    of({ model: 'm', input: 'more', previous_response_id: 'resp_1' }, '/v1/responses'),
    of(chat([user('Is this an example?'), assistant('Yes'), user('Is it raining?')])),
    of(chat('Is it raining?')),
  ].map(({ number }) => number);
  expect(numbers).toEqual([0, 1, 2, 3, 4]);
});

test.each([
  ['refund', '{"order":7}', undefined],
  ['refund', '{"order":', 'are not a JSON object'],
  ['refund', '{}', 'lacks the required "order"'],
  ['cancel', '{"order":7}', 'cancel was not offered'],
])('the call %s %s is broken: %s', (name, text, why) => {
  const fault = faultOf(request(chat('hi', { tools: TOOLS })), { steps: [{ kind: 'call', name, text }] });
  expect(fault?.example).toEqual(why && expect.stringContaining(why));
});
