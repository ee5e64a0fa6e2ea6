import { expect, test } from 'vitest';
import * as assertions from '../../../src/testing/assertions.ts';
import { CHAT, chat, completion, system, user } from '../../support/chat.mjs';
import { REPLIES, STREAMS } from '../../support/providers.mjs';
import { startUpstream } from '../../support/sandbox.mjs';
import { httpClient, notesOverHttp } from '../../transports/mcp/raw-client.mjs';
import { called, openTake, result } from './takes.mjs';

const check = { ...assertions };
expect.extend(check.matchers);

const ARGS = { code: 'SÄVE10', cart: { id: 7, items: ['tea'] } };
const chatLoop = (id) => ({ messages: [user('Hi'), called(id, 'lookup', ARGS), result(id, '{"percent":10}')] });
const blocks = (call, answer) => ({
  messages: [user('Hi'), { role: 'assistant', content: [call] }, user([answer])],
});
const claudeLoop = blocks(
  { type: 'tool_use', id: 'toolu_run1n0', name: 'lookup', input: ARGS },
  { type: 'tool_result', tool_use_id: 'toolu_run1n0', content: [{ type: 'text', text: '{"percent":10}' }] },
);
const geminiLoop = {
  contents: [
    { role: 'user', parts: [{ text: 'Hi' }] },
    { role: 'model', parts: [{ functionCall: { id: 'made-up', name: 'lookup', args: ARGS } }] },
    { role: 'user', parts: [{ functionResponse: { id: 'made-up', name: 'lookup', response: { percent: 10 } } }] },
  ],
};
const SECOND_REQUEST = {
  'OpenAI chat': chatLoop('call_run1n0'),
  Responses: {
    previous_response_id: 'resp_run1',
    input: [{ type: 'function_call_output', call_id: 'call_run1n0', output: '{"percent":10}' }],
  },
  Anthropic: claudeLoop,
  'Gemini events': geminiLoop,
  'Gemini array': geminiLoop,
  Converse: blocks(
    { toolUse: { toolUseId: 'run1n0', name: 'lookup', input: ARGS } },
    { toolResult: { toolUseId: 'run1n0', content: [{ json: { percent: 10 } }] } },
  ),
  InvokeModel: claudeLoop,
  Interactions: {
    previous_interaction_id: 'v1_run1',
    input: [{ type: 'function_result', call_id: 'run1n0', result: { percent: 10 } }],
  },
  'Vercel AI Gateway': {
    prompt: [
      user('Hi'),
      {
        role: 'assistant',
        content: [{ type: 'tool-call', toolCallId: 'call_run1n0', toolName: 'lookup', input: ARGS }],
      },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: 'call_run1n0', output: { type: 'json', value: { percent: 10 } } }],
      },
    ],
  },
  Ollama: chatLoop(undefined),
  Cohere: chatLoop('run1n0'),
};

test.for(STREAMS)('$name: a tool loop reads the same, recorded and replayed', async ({ name, path, body, reply }) => {
  let box;
  for (const mode of ['auto', 'replay']) {
    const take = await openTake({ box, mode });
    box = take.box;
    await take.post(path, body, reply({ calls: [['lookup', ARGS]] }));
    expect(await take.trajectory()).not.toHaveSentToolResult('lookup');
    await take.post(path, { ...body, ...SECOND_REQUEST[name] }, reply({ text: '{"total":9}', run: 2 }));
    const trajectory = await take.trajectory();
    expect(trajectory).toHaveCalledTool('lookup', { with: ARGS, times: 1 });
    expect(trajectory).toHaveSentToolResult('lookup', { percent: 10 });
    expect(trajectory).toHaveAnswerMatching({ type: 'object', required: ['total'] });
    expect(trajectory).toBeWithinBudget({ turns: 2, toolCalls: 1, inputTokens: 22, outputTokens: 14 });
    expect(trajectory).not.toBeWithinBudget({ tokens: 35 });
    expect(trajectory).toMatchTrajectory(`
      conversation
        user: Hi
        call: lookup {"cart":{"id":7,"items":["tea"]},"code":"SÄVE10"}
        result: {"percent":10}
        assistant: {"total":9}`);
  }
});

async function checkout() {
  const { turn, trajectory } = await openTake();
  const looked = await turn([user('Apply it')], [['lookup', ARGS, '{"percent":10}']]);
  await turn(await turn(looked, [['apply', { percent: 10 }, 'Applied.']]), '{"total":"9","mail":"none"}');
  return trajectory();
}

test('each assertion passes or says what it found, and its matcher is its opposite under .not', async () => {
  const trajectory = await checkout();
  const prices = { 'gpt-4o': { input: 0.1, output: 0.7 } };
  const schema = (properties) => ({ type: 'object', properties });
  const CASES = {
    'assertToolCalled toHaveCalledTool': [
      [['lookup', { with: { code: /10$/, cart: { id: (id) => id > 5, items: [expect.any(String)] } } }]],
      [['refund', { times: 0 }]],
      [['lookup', { with: { cart: { items: [] } } }], "Found 0 such calls. The calls:\n  1. lookup { code: 'SÄVE10'"],
      [['apply', { with: { percent: '10' } }], "Expected apply with { percent: '10' } to be called."],
      [['apply', { times: 2 }], 'Expected apply to be called 2 times.\nFound 1 such call.'],
    ],
    'assertToolOrder toHaveCalledToolsInOrder': [
      [[['lookup', { name: 'apply', with: { percent: 10 } }], { exact: true }]],
      [[['apply', 'lookup']], 'There is no call of lookup after apply.'],
      [[['apply'], { exact: true }], 'Expected the calls to be exactly [apply].'],
    ],
    'assertToolResultSent toHaveSentToolResult': [
      [['apply', 'Applied']],
      [['apply', /^Denied/], "apply { percent: 10 } → 'Applied.'"],
      [['refund'], 'It was not called.'],
    ],
    'assertAnswerMatches toHaveAnswerMatching': [
      [[{ $schema: 'http://json-schema.org/draft-07/schema#', required: ['total'] }]],
      [[{ required: ['percent'] }, { tool: 'apply' }]],
      [[schema({ total: { type: 'number' } })], '/total must be number'],
      [[schema({ mail: { format: 'email' } })], '/mail must match format "email"'],
    ],
    'assertWithinBudget toBeWithinBudget': [
      [[{ cost: 0.000018, prices }]],
      [[{ turns: 2, cost: 0.000017, prices }], 'turns: 3, over 2\n  cost: 0.000018, over 0.000017'],
    ],
    'assertSnapshot toMatchTrajectory': [
      [[`\ufeff${trajectory.snapshot.replaceAll('\n', '\r\n')}`]],
      [[trajectory.snapshot.replace('Applied', 'Denied')], '-   result: Denied.\n+   result: Applied.'],
    ],
  };
  for (const [names, cases] of Object.entries(CASES)) {
    const [plain, matcher] = names.split(' ');
    for (const [args, message] of cases) {
      const [is, isNot] = [expect(trajectory), expect(trajectory).not].map((each) => () => each[matcher](...args));
      if (message) for (const run of [is, () => check[plain](trajectory, ...args)]) expect(run).toThrow(message);
      else expect(() => expect(trajectory).not[matcher](...args)).toThrow(/^Expected .*not to /);
      if (message) isNot();
      else check[plain](trajectory, ...args);
    }
  }
  check.assertToolNotCalled(trajectory, 'apply', { with: { percent: 100 } });
  expect(() => check.assertToolNotCalled(trajectory, 'apply')).toThrow('Expected apply not to be called.');
});

test('a check that cannot be made is an error, under .not too', async () => {
  const trajectory = await checkout();
  const { take, post } = await openTake();
  await post(CHAT, chat('Hi'), { type: 'application/json', frames: [JSON.stringify(completion('', { usage: null }))] });
  for (const [received, matcher, args, message] of [
    [Promise.resolve(trajectory), 'toHaveCalledTool', ['x'], 'got a promise. Pass `await reprise.trajectory()`'],
    [take, 'toHaveCalledTool', ['x'], 'got the fixture or take itself'],
    [trajectory, 'toHaveCalledTool', ['lookup', { code: 'X' }], 'There is no option "code"'],
    [trajectory, 'toHaveCalledTool', ['lookup', { with: async () => false }], 'cannot be async'],
    [trajectory, 'toHaveCalledToolsInOrder', [[]], 'Expected a list of tools'],
    [trajectory, 'toHaveAnswerMatching', [{ requird: ['x'] }], 'unknown keyword: "requird"'],
    [trajectory, 'toBeWithinBudget', [{}], 'sets no limit'],
    [trajectory, 'toBeWithinBudget', [{ turns: Number.NaN }], 'turns must be a number'],
    [trajectory, 'toBeWithinBudget', [{ cost: 1 }], 'needs `prices`'],
    [trajectory, 'toBeWithinBudget', [{ cost: 1, prices: { gpt: {} } }], 'no price for "gpt-4o". The table has: gpt.'],
    [trajectory, 'toBeWithinBudget', [{ cost: 1, prices: { 'gpt-4o': { input: 1 } } }], 'The output price of'],
    [await take.trajectory(), 'toBeWithinBudget', [{ tokens: 1 }], 'has no token counts'],
  ])
    expect(() => expect(received).not[matcher](...args)).toThrow(message);
});

test('a tool that the provider ran has its result, and leaves the answer standing', async () => {
  const { post, trajectory } = await openTake();
  const ran = [{ executableCode: { code: '6*7' } }, { codeExecutionResult: { output: '42' } }];
  const parts = [{ text: 'It is ' }, ...ran, { text: '42.' }];
  const frames = [JSON.stringify({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] })];
  await post('/gemini/v1beta/models/m:generateContent', { contents: [] }, { type: 'application/json', frames });
  expect(await trajectory()).toMatchObject({ answer: 'It is 42.', calls: [{ name: 'code_execution', result: '42' }] });
});

test('interleaved conversations that use the same call id keep their own results', async () => {
  const { post, trajectory } = await openTake();
  const say = (messages, answer) => post(CHAT, chat(messages), REPLIES.chat(answer));
  for (const city of ['Oslo', 'Rome']) await say([user(city)], { calls: [['weather', {}]] });
  for (const city of ['Rome', 'Oslo'])
    await say([user(city), called('call_run1n0', 'weather'), result('call_run1n0', `${city} is dry`)], { text: 'Dry' });
  const { calls, turns } = await trajectory();
  expect(calls.map((call) => call.result)).toEqual(['Oslo is dry', 'Rome is dry']);
  expect(turns.map((turn) => turn.conversation)).toEqual([0, 1, 1, 0]);
});

test('a result finds its call by the id that the client gave the call, and not by a wrong one', async () => {
  const { turn, trajectory } = await openTake();
  const cities = ['Oslo', 'Rome', 'Lima'];
  await turn(
    [user('Hi')],
    cities.map((city) => ['weather', { city }]),
  );
  const quoted = cities.map((city) => called(city, 'weather', { city }));
  await turn([user('Hi'), ...quoted, result('Rome', 'dry'), result('Oslo', 'wet'), result('Rome', 'hot')], 'Done');
  expect((await trajectory()).calls.map((call) => call.result)).toEqual(['wet', 'dry', undefined]);
});

test.for([
  ['keeps its history', (messages) => messages],
  ['trims its history', (messages) => messages.slice(-4)],
  ['changes its system prompt', (messages) => [system(`${messages.length} so far`), ...messages.slice(1)]],
  ['edits the replies', (messages) => messages.map((each) => (each.tool_calls ? { ...each, content: 'Hm' } : each))],
])('each step of a polling agent that %s is listed once', async ([, change]) => {
  const { turn, trajectory } = await openTake();
  let messages = [system('Poll.'), user('Wait for it')];
  for (let count = 0; count < 20; count++) messages = change(await turn(messages, [['status', {}, 'pending']]));
  await turn(messages, 'Done');
  const found = await trajectory();
  expect(found).toHaveCalledTool('status', { times: 20 });
  expect(found).toHaveSentToolResult('status');
  expect(found.turns.filter((each) => each.conversation || each.sent.length > 2)).toEqual([]);
});

test('a result in a request that missed was not heard, and there is no final answer', async () => {
  const first = await openTake();
  await first.turn([user('Hi')], [['lookup', {}]]);
  const { turn, trajectory } = await openTake({ box: first.box, mode: 'replay' });
  await turn(await turn([user('Hi')], [['lookup', {}]]), 'Done');
  const found = await trajectory();
  expect(found).not.toHaveSentToolResult('lookup');
  expect(() => check.assertAnswerMatches(found, {})).toThrow(/did not end in an answer.*1 request had no recording/s);
});

test('a call that a model asked for and an MCP server ran counts once, with the arguments that the server got', async () => {
  const upstream = { notes: (await startUpstream(notesOverHttp())).url };
  let box;
  for (const mode of ['auto', 'replay']) {
    const opened = await openTake({ box, mode, upstream });
    box = opened.box;
    const notes = httpClient(opened.take.mcpUrl('notes'));
    await notes.call('sum', { a: 1200, b: 34 });
    await notes.call('peek', { key: 'k' });
    const messages = await opened.turn([user('We have 1234')], [['mcp__notes__echo', { text: 'hi' }, 'HI']]);
    await notes.call('echo', { text: 'HI' });
    await opened.turn(messages, 'Done');
    const trajectory = await opened.trajectory();
    expect(trajectory).toHaveCalledToolsInOrder(['sum', 'peek', 'echo'], { exact: true });
    expect(trajectory).toHaveCalledTool('mcp__notes__echo', { with: { text: 'hi' } });
    expect(trajectory).toHaveCalledTool('echo', { with: { text: 'HI' }, server: 'notes' });
    expect(trajectory).not.toHaveCalledTool('echo', { with: { text: 'hi' } });
    expect(trajectory).not.toHaveCalledTool('echo', { server: 'other' });
    expect(trajectory).toHaveSentToolResult('sum', '1234');
    expect(trajectory).not.toHaveSentToolResult('peek');
    expect(trajectory.snapshot).toContain('mcp notes\n  call: peek {"key":"k"}\n  result: nothing\n  call: sum');
  }
});
