import { expect, test } from 'vitest';
import { summaryText } from '../../src/app/index.ts';
import { ControlClient } from '../../src/testing/client.ts';
import { ask, assistant, chat, echo, system, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const scripted = async (script, options) => (await sandbox(echo)).open(undefined, { script, ...options });
const call = (id, name) => ({ id, type: 'function', function: { name, arguments: '{}' } });
const AFTER_TOOLS = [
  user('weather'),
  { role: 'assistant', tool_calls: [call('a', 'forecast'), call('b', 'clock')] },
  { role: 'tool', tool_call_id: 'a', content: 'sunny' },
  { role: 'tool', tool_call_id: 'b', content: 'noon' },
];
const offering = (...names) => chat('Hi', { tools: names.map((name) => ({ type: 'function', function: { name } })) });

test.for([
  [{ user: '(?i)^WEA.*r$' }, chat('weather\nor'), chat(AFTER_TOOLS)],
  [{ user: 'new' }, chat([user('new'), system('note')]), chat([user('new'), user('other')])],
  [{ toolResult: 'sunny' }, chat(AFTER_TOOLS), chat([...AFTER_TOOLS, assistant('Fine'), user('sunny')])],
  [{ tool: '^forecast$' }, chat(AFTER_TOOLS), chat('forecast')],
  [{ system: 'pirate' }, chat([system('A pirate'), user('Hi')]), chat('pirate')],
  [{ model: 'mini' }, chat('Hi', { model: 'gpt-mini' }), chat('mini')],
  [{ tools: ['a', 'b'] }, offering('b', 'c', 'a'), offering('a', 'bb')],
  [{ turn: 2 }, chat(AFTER_TOOLS), chat('Hi')],
  [{ turn: { max: 1 }, route: 'openai', path: 'chat' }, chat('Hi'), chat(AFTER_TOOLS)],
])('%j holds for one request and not for the other', async ([when, yes, no]) => {
  const proxy = await scripted({ rules: [{ when, reply: 'yes' }, { reply: 'no' }] });
  expect([(await ask(proxy, yes)).said, (await ask(proxy, no)).said]).toEqual(['yes', 'no']);
});

test('sequences, counts and states', async () => {
  const rules = [
    { when: { state: 'start' }, replies: ['one', 'two'] },
    { when: { state: 'start' }, reply: 'three', setState: 'late' },
    { reply: 'four', times: 1 },
    { replies: ['tick', 'tock'], loop: true },
  ];
  const proxy = await scripted({ rules });
  const said = [];
  for (let count = 0; count < 7; count++) said.push((await ask(proxy, chat('Hi'))).said);
  expect(said.join()).toBe('one,two,three,four,tick,tock,tick');
});

test('a probability gives the same faults for the same seed', async () => {
  const statuses = async (seed) => {
    const proxy = await scripted({ seed, rules: [{ fault: 'server-error', probability: 0.3 }, { reply: 'ok' }] });
    const all = [];
    for (let count = 0; count < 100; count++) all.push((await ask(proxy, chat('Hi'))).status);
    return all;
  };
  const first = await statuses(7);
  expect(await statuses(7)).toEqual(first);
  expect(await statuses(8)).not.toEqual(first);
  expect(Math.abs(first.filter((status) => status === 500).length - 30)).toBeLessThan(14);
});

test('with a script nothing goes live unless a mode says so, and idle rules are reported', async () => {
  const box = await sandbox(echo);
  const script = { rules: [{ when: { user: 'wether' }, reply: 'sunny' }] };
  const proxy = await box.open(undefined, { script });
  expect((await ask(proxy, chat('weather'))).text).toContain('no rule of the script applies');
  expect(summaryText(await proxy.stop())).toContain('rules[0] never applied: when {"user":"wether"}');
  const take = await new ControlClient((await box.open(undefined)).url).open({ cassette: 'a', script });
  expect([take.mode, (await ask(take, chat('wether'))).outcome, (await take.close()).unused]).toEqual([
    'replay',
    'faked',
    [],
  ]);
  expect(box.upstream.seen).toEqual([]);
  const auto = await box.open('auto', { script });
  for (const text of ['wether', 'other']) await ask(auto, chat(text));
  await auto.stop();
  expect(Object.keys(box.files())).toEqual([expect.stringContaining('other')]);
});

test.for([
  [{ rules: [{ reply: 42 }] }, 'rules[0].reply must be a string or an object'],
  [{ rules: [{ reply: { toolCalls: [{ name: 'a', arguments: '{}' }] } }] }, 'toolCalls[0].arguments must be an object'],
  [{ rules: [{ fault: 'ratelimit' }] }, 'rules[0].fault must be one of rate-limit, overloaded'],
  [
    { rules: [{ reply: 'a' }, { when: { usr: 'a' }, reply: 'a' }] },
    'rules[1].when has the unknown key "usr" (allowed: user, toolResult',
  ],
  [{ rules: [{ when: { user: '(' }, reply: 'a' }] }, 'rules[0].when.user must be a regular expression'],
  [
    { rules: [{ when: { state: 'paid' }, reply: 'a', setState: 'payed' }] },
    'state that the script can be in: start, payed',
  ],
  [{ rules: [{ when: {} }] }, 'rules[0] must have one of reply, replies, embeddings and fault'],
  [
    { rules: [{ fault: { type: 'latency', frame: 1 } }] },
    'rules[0].fault.frame does not apply to latency (allowed: ms)',
  ],
  [{ rules: [{ reply: { toolCalls: [{}] } }] }, "rules[0].reply.toolCalls[0] must have required property 'name'"],
])('%j is refused with its place', async ([script, message]) => {
  await expect(scripted(script)).rejects.toThrow(message);
});

test('a YAML file is read as people save it, and a mistake in it is a wrong call', async () => {
  const box = await sandbox(echo);
  box.write('fakes.yaml', '\ufeffrules:\r\n  - reply: |\r\n      one\r\n      two\r\n');
  expect((await ask(await box.serve('replay', ['--script', 'fakes.yaml']), chat('Hi'))).said).toBe('one\ntwo\n');
  box.write('fakes.yaml', 'rules:\n  - reply: a\n   when: b\n');
  const { code, stderr } = await box.reprise(['run', '--script', 'fakes.yaml', '--', 'true']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/Cannot read the script .*fakes.yaml: .* at line \d/)]);
});

test.each([
  ['/bedrock/model/amazon.nova-v1:0/converse', '^amazon.nova-v1:0$'],
  ['/bedrock/model/amazon.nova-v1%3A0/converse', '^amazon.nova-v1:0$'],
  ['/gemini/v1beta/models/flash:generateContent', '^flash$'],
])('the model of %s is %s', async (path, model) => {
  const proxy = await scripted({ rules: [{ when: { model }, reply: 'yes' }] });
  expect((await ask(proxy, { messages: [], contents: [] }, { path })).outcome).toBe('faked');
});
