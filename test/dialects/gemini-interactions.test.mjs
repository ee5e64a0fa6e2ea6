import { expect, test } from 'vitest';
import { answerOf, stepsOf } from '../../src/dialects/conversation.ts';
import { whyNotTwice } from '../../src/kit/evals/answers/eligibility.ts';
import { retarget } from '../../src/kit/evals/answers/retarget.ts';
import { turnsOf } from '../../src/trajectory/turns.ts';
import { expectAll } from '../match/machines.mjs';
import { ask, sendJson } from '../support/chat.mjs';
import { data, interactions, send, sse } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';

const PATH = '/gemini/v1beta/interactions';
const asking = (input, rest) => ({ path: PATH, body: { model: 'm', input, ...rest } });
const text = (said) => ({ type: 'text', text: said });
const user = (said) => ({ type: 'user_input', content: [text(said)] });
const call = (id, name = 'run') => ({ type: 'function_call', id, name, arguments: {} });
const result = (call_id, value) => ({ type: 'function_result', call_id, result: value });
const request = (body) => ({
  method: 'POST',
  route: 'gemini',
  path: '/v1beta/interactions',
  query: '',
  headers: {},
  form: 'json',
  body,
});
const replyOf = (framing, frames) => ({ status: 200, headers: {}, framing, frames, times: [] });

test('what cannot change the answer may differ, and its look-alikes may not', async () => {
  const parallel = (...results) => asking([user('Go'), call('a'), call('b'), ...results]);
  const finding = (m, rest) => asking(`Find ${m.ids[0]}`, rest);
  await expectAll('replayed', {
    'a text and a step': (m) => asking(m.either('Hi', [user('Hi')])),
    'a block and a list': (m) => asking(m.either(text('Hi'), [text('Hi')])),
    labels: (m) => asking('Hi', m.either({ labels: { team: 'a' }, stream: false }, {})),
    'call ids': (m) => asking([user('Go'), call(m.either('a', 'b')), result(m.either('a', 'b'), 'ok')]),
    'the order of results': (m) =>
      m.either(parallel(result('a', 'x'), result('b', 'y')), parallel(result('b', 'y'), result('a', 'x'))),
    "this run's values in a result": (m) => parallel(result('a', { url: `/orders/${m.ids[0]}`, at: +m.now })),
    'an id beside web search': (m) => finding(m, { tools: [{ type: 'google_search' }] }),
  });
  await expectAll('missed', {
    'another speaker': (m) => asking(m.either('Hi', [{ ...user('Hi'), type: 'model_output' }])),
    'swapped results': (m) =>
      m.either(parallel(result('a', 'x'), result('b', 'y')), parallel(result('b', 'x'), result('a', 'y'))),
    'the previous interaction': (m) => asking('Hi', { previous_interaction_id: m.either('v1_a', 'v1_b') }),
    "a file's URI": (m) => asking([{ type: 'image', uri: `https://a.example/${m.ids[0]}` }]),
    'an id beside URL context': (m) => finding(m, { tools: [{ type: 'url_context' }] }),
    'an id for an agent': (m) => finding(m, { model: undefined, agent: 'research', background: true }),
    "a help desk's labels": (m) => ({
      path: '/other/interactions',
      body: { agent: 'ana', input: 'Hi', labels: m.either('a', 'b') },
    }),
  });
});

test("a tool's rule applies to its result", async () => {
  const rules = [{ tool: 'run', ignorePath: 'took' }];
  const after = (value) => asking([user('Go'), call('a'), result('a', value)]);
  const options = { recording: { rules }, replaying: { rules } };
  await expectAll('replayed', { ignored: (m) => after({ took: m.either(1, 2) }) }, options);
  await expectAll('missed', { other: (m) => after({ total: m.either(1, 2) }) }, options);
});

test('a failed or cancelled interaction is not saved, and a blocked one is', async () => {
  const box = await sandbox();
  const proxy = await box.open('auto');
  const outcomeOf = async (answer) => {
    box.upstream.answer = (_, response) => answer(response);
    const before = proxy.report().counts.recorded;
    await ask(proxy, { model: 'm', input: `Try ${box.upstream.seen.length}` }, { path: PATH });
    return proxy.report().counts.recorded > before ? 'saved' : 'not saved';
  };
  const ending = (event) => (response) => send(response, sse([data(event)]));
  for (const status of ['failed', 'cancelled']) {
    const interaction = { id: 'v1_a', object: 'interaction', status };
    expect(await outcomeOf((response) => sendJson(response, interaction))).toBe('not saved');
    expect(await outcomeOf(ending({ event_type: 'interaction.completed', interaction }))).toBe('not saved');
  }
  expect(await outcomeOf(ending({ event_type: 'error', error: { code: 'quota_exceeded' } }))).toBe('not saved');
  expect(await outcomeOf(ending({ event_type: 'error', error: { code: 'safety' } }))).toBe('saved');
  expect(await outcomeOf(ending({ event_type: 'interaction.complete', interaction: {} }))).toBe('saved');
});

test.for([false, true])('a chain is one conversation, streamed: %s', (stream) => {
  const turn = (run, body, answer) => ({
    outcome: 'recorded',
    request: request({ model: 'm', ...body }),
    reply: replyOf(stream ? 'sse' : 'whole', interactions({ ...answer, run, stream }).frames),
  });
  const turns = turnsOf([
    turn(1, { input: 'Go' }, { calls: [['run', {}]] }),
    turn(2, { input: 'Something else' }, { text: 'No.' }),
    turn(3, { input: [result('run1n0', 'ok')], previous_interaction_id: 'v1_run1' }, { text: 'Done.' }),
  ]);
  expect(turns[0]).toMatchObject({
    answer: [{ kind: 'call', name: 'run', text: '{}' }],
    tokens: { input: 11, output: 7 },
  });
  expect(turns[2]).toMatchObject({ conversation: turns[0].conversation, follows: 0 });
  expect(turns[1].conversation).not.toBe(turns[0].conversation);
});

test("Google's own tools are read, and so is the form of its SDKs' version 1", () => {
  const read = (...events) =>
    answerOf({ request: request({ model: 'm', input: 'Hi' }), reply: replyOf('sse', events.map(data)) }).steps;
  const search = { type: 'google_search_call', id: 's', arguments: { queries: ['Oslo'] } };
  expect(
    read({ event_type: 'step.start', index: 0, step: search }, { event_type: 'step.delta', index: 0, delta: search }),
  ).toEqual([{ kind: 'call', id: 's', name: 'google_search', text: '{"queries":["Oslo"]}' }]);

  const called = { kind: 'call', id: 'a', name: 'run', text: '{}' };
  const said = [{ kind: 'assistant', text: 'Wait' }, called];
  expect(read({ status: 'requires_action', outputs: [text('Wait'), call('a')] })).toEqual(said);
  expect(
    read(
      { event_type: 'content.start', index: 0, content: { type: 'text' } },
      ...['Wa', 'it'].map((part) => ({ event_type: 'content.delta', index: 0, delta: text(part) })),
      { event_type: 'content.delta', index: 1, delta: call('a') },
    ),
  ).toEqual(said);
  const input = [
    { role: 'model', content: [call('a')] },
    { role: 'user', content: [result('a', 'ok')] },
  ];
  expect(stepsOf(request({ model: 'm', input }))).toEqual([
    called,
    { kind: 'result', id: 'a', name: 'run', text: 'ok' },
  ]);
});

test("shadow asks another model and has nothing stored, and no agent's task runs twice", async () => {
  const box = await sandbox((_, response) => send(response, interactions({ text: 'Hello' })));
  const served = await box.serve('passthrough', ['--shadow', 'next']);
  await ask(served, { model: 'm', input: 'Hi' }, { path: PATH });
  expect((await served.stop()).stderr).toContain('1 of 1 answers are equal');
  expect(box.upstream.seen[1].json).toEqual({ model: 'next', input: 'Hi', store: false });

  const own = { ...request({ model: 'm', input: 'Hi' }), route: 'own', path: '/interactions' };
  expect(retarget(own, 'gemini:next')).toMatchObject({ path: '/v1beta/interactions', body: { model: 'next' } });
  expect(whyNotTwice(request({ agent: 'coder', input: 'Hi', environment: 'remote' }), false)).toContain('state');
  expect(whyNotTwice(request({ model: 'm', previous_interaction_id: 'v1_a' }), true)).toContain('state');
});
