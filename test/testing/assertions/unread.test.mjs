import { expect, test } from 'vitest';
import * as checks from '../../../src/testing/assertions.ts';
import { ControlClient } from '../../../src/testing/client.ts';
import { ask, CHAT, chat, completion, sendJson, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

expect.extend(checks.matchers);

const UNREAD = /cannot read these requests.*\n {2}POST \//;
const HELLO = [CHAT, chat('Hi'), completion('Hello')];
const REFUND = { name: 'refund', arguments: '{}' };

/** A take after these exchanges, each `[path, request, reply, headers]`. */
async function takeOf(...exchanges) {
  const box = await sandbox();
  const proxy = await box.open('auto', { upstream: { api: box.upstream.url } });
  const take = await new ControlClient(proxy.url).open({ cassette: 'test' });
  for (const [path, body, reply, headers] of exchanges) {
    box.upstream.answer = (_, response) => sendJson(response, reply);
    await ask(take, body, { path, headers });
  }
  return take;
}

test('with only an unknown API, every check throws, and so does a look at what is incomplete', async () => {
  const take = await takeOf(['/api/run', { q: 'Hi' }, { do: 'refund' }]);
  const trajectory = await take.trajectory();
  for (const check of [
    () => checks.assertToolNotCalled(trajectory, 'refund'),
    () => checks.assertToolOrder(trajectory, [], { exact: true }),
    () => checks.assertWithinBudget(trajectory, { turns: 0 }),
    () => checks.assertHandedOff(trajectory, []),
    () => checks.assertFollowsHierarchy(trajectory, { a: ['b'] }),
    () => checks.assertSnapshot(trajectory, ''),
    () => checks.costOf(trajectory, {}),
    () => expect(trajectory).not.toHaveCalledTool('refund'),
    () => expect(JSON.parse(JSON.stringify(trajectory))).not.toHaveAnswerMatching({}),
    ...['calls', 'handoffs', 'answer', 'tokens', 'snapshot'].map((field) => () => trajectory[field]),
  ])
    expect(check).toThrow(UNREAD);
  await expect(checks.assertBaseline(take, 'never-written.json')).rejects.toThrow(UNREAD);
  await expect(take.judge('polite', { model: 'openai:m' })).rejects.toThrow('cannot read');
  expect(trajectory.turns).toHaveLength(1);
  expect((await take.trajectory({ ignore: ['api'] })).calls).toEqual([]);
});

test.each([
  ["a provider's API with no dialect", '/openai/v1/threads/thread_1/runs', { assistant_id: 'a' }, { id: 'run_1' }],
  ["Mistral's conversations", '/mistral/v1/conversations', { inputs: 'Hi' }, { outputs: [] }],
  ['a model and its input', '/api/run', { model: 'm', input: 'Hi' }, { out: 'refund' }],
  ['messages', '/api/run', { data: { history: [user('Hi')] } }, { out: 'refund' }],
  ['a tool call in the reply', '/api/run', { q: 'Hi' }, { content: [{ type: 'tool-call', toolName: 'refund' }] }],
  ['a response in the background', '/openai/v1/responses', { input: 'Hi' }, { status: 'queued', output: [] }],
  ['a reply of another shape', CHAT, chat('More'), { result: { text: 'refund' } }],
  [
    'a call in a second choice',
    CHAT,
    chat('More', { n: 2 }),
    { choices: [completion('No').choices[0], { index: 1, message: { tool_calls: [{ function: REFUND }] } }] },
  ],
])('beside a model that is read, %s is not passed over', async (_, ...exchange) => {
  const trajectory = await (await takeOf(HELLO, exchange)).trajectory();
  expect(() => checks.assertToolNotCalled(trajectory, 'refund')).toThrow(UNREAD);
});

test.each([
  [
    "a shop's order",
    '/api/orders',
    { model: 'XR-7', tools: [{ name: 'saw' }], users: [{ role: 'user' }] },
    { refund: false },
  ],
  ["a shop's messages", '/api/messages', { to: 'ana', text: 'Sent' }, { id: 7 }],
  ['embeddings', '/openai/v1/embeddings', { model: 'e', input: 'Hi' }, { data: [{ embedding: [1] }] }],
  ["Bedrock's embeddings", '/bedrock/model/amazon.titan-embed/invoke', { inputText: 'Hi' }, { embedding: [1] }],
  ['a refusal inside a 200', CHAT, chat('No'), { error: { code: 'content_filter' } }],
  ['a stored conversation', '/openai/v1/conversations', { items: [user('Hi')] }, { id: 'conv_1' }],
])('%s leaves the model calls to be checked', async (_, ...exchange) => {
  const trajectory = await (await takeOf(HELLO, exchange)).trajectory();
  expect(trajectory).not.toHaveCalledTool('refund');
  expect(trajectory.snapshot).toContain('assistant: Hello');
});

test.each([
  ['the older functions API', CHAT, chat('Hi'), completion({ role: 'assistant', function_call: REFUND })],
  [
    'JSON that is labelled as bytes',
    '/api/api/chat',
    chat('Hi'),
    { message: { tool_calls: [{ function: REFUND }] }, done: true },
    { 'content-type': 'application/octet-stream' },
  ],
])('%s is read', async (_, ...exchange) => {
  const trajectory = await (await takeOf(exchange)).trajectory();
  expect(trajectory).toHaveCalledTool('refund');
  expect(trajectory.snapshot).toContain('user: Hi');
});
