// A rule with a tool or a place holds only there.
import { expect, test } from 'vitest';
import { summaryText } from '../../src/app/index.ts';
import { compileRules } from '../../src/match/rules.ts';
import { ask, chat, completion, sendJson, system, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { afterTool, call, calling, expectAll, result } from './machines.mjs';

const withRules = (...rules) => ({ replaying: { rules } });
const from = (name, content) =>
  chat([user('Go'), calling({ ...call('call_1'), function: { name, arguments: '{}' } }), result('call_1', content)]);
const picture = (m) => ({
  type: 'image',
  source: { type: 'base64', media_type: 'image/png', data: m.either('QUJD', 'REVG').repeat(900) },
});
const anthropic = (name, content) => ({
  path: '/anthropic/v1/messages',
  body: {
    model: 'claude',
    max_tokens: 9,
    messages: [
      user('Go'),
      { role: 'assistant', content: [{ type: 'tool_use', id: 'toolu_1', name, input: {} }] },
      user([{ type: 'tool_result', tool_use_id: 'toolu_1', content }]),
    ],
  },
});

test('ignoreResult forgives whatever that tool returns, a screenshot too', () =>
  expectAll(
    'replayed',
    {
      text: (m) => ({ body: afterTool(m.either('3 passed', '::group::\n3 passed')) }),
      'a picture after the result': (m) => {
        const body = afterTool('See the picture');
        const url = `data:image/png;base64,${picture(m).source.data}`;
        return { body: { ...body, messages: [...body.messages, user([{ type: 'image_url', image_url: { url } }])] } };
      },
    },
    withRules({ tool: 'run', ignoreResult: true }),
  ));

test('a screenshot inside a result is forgiven, and counted in the summary', async () => {
  const message = {
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text: 'Seen.' }],
    stop_reason: 'end_turn',
  };
  const box = await sandbox((_, response) => sendJson(response, message));
  const send = (proxy, data) => {
    const { body, path } = anthropic('screenshot', [picture({ either: () => data })]);
    return ask(proxy, body, { path });
  };
  await send(await box.open('record'), 'QUJD');
  for (const [data, count] of [
    ['REVG', 1],
    ['QUJD', 0],
  ]) {
    const proxy = await box.open('replay', { rules: [{ tool: 'screenshot', ignoreResult: true }] });
    expect((await send(proxy, data)).outcome).toBe('replayed');
    expect(proxy.report().ignoredResults).toBe(count);
    expect(summaryText(proxy.report()).includes('1 ignored tool result differed.')).toBe(count > 0);
  }
});

const SCOPED = [
  { tool: 'run', ignore: 'build (\\d+)' },
  { tool: 'run', bind: 'ticket (\\w+)' },
  { tool: 'run', ignorePath: 'meta.host' },
  { tool: 'quiet', ignoreResult: true },
  { place: 'system prompt', template: 'Session {id}.', form: '6 of a-f0-9' },
];

test('each kind of rule holds in its scope', () =>
  expectAll(
    'replayed',
    {
      ignore: (m) => ({ body: afterTool(`build ${m.either(1, 2)}`) }),
      bind: (m) => ({ body: afterTool(`ticket ${m.either('abc', 'xyz')}`), says: `See ${m.either('abc', 'xyz')}` }),
      ignorePath: (m) => ({ body: afterTool(JSON.stringify({ meta: { host: m.either('a', 'b') }, n: 1 })) }),
      template: (m) => ({ body: chat([system(`Session ${m.either('9f3a01', '47de88')}.`), user('Go')]) }),
    },
    withRules(...SCOPED),
  ));

test('and nowhere else', () =>
  expectAll(
    'missed',
    {
      'another tool': (m) => ({ body: from('other', `build ${m.either(1, 2)}`) }),
      "the user's message": (m) => `build ${m.either(1, 2)}`,
      'another field': (m) => ({ body: afterTool(JSON.stringify({ meta: { host: 'a' }, n: m.either(1, 2) })) }),
      'another place': (m) => `Session ${m.either('9f3a01', '47de88')}.`,
      'another form': (m) => ({ body: chat([system(`Session ${m.either('9f3a01', 'closed')}.`), user('Go')]) }),
      'the arguments of an ignored tool': (m) => {
        const own = { ...call('call_1'), function: { name: 'quiet', arguments: m.either('{"a":1}', '{"a":2}') } };
        return { body: chat([user('Go'), calling(own), result('call_1', 'ok')]) };
      },
      'an id that is now two': (m) => ({
        body: afterTool(m.either('ticket abc, ticket abc', 'ticket def, ticket ghi')),
      }),
    },
    withRules(...SCOPED),
  ));

test('a snapshot is the same whatever the learnt noise is', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const rules = [
    { tool: 'run', template: 'job {id} ', form: '6 of a-f0-9' },
    { tool: 'run', template: 'took {duration}' },
  ];
  const proxy = await box.open('passthrough', { rules });
  const control = (rest, method = 'GET', body = undefined) =>
    fetch(`${proxy.url}/_reprise/takes${rest}`, { method, body, headers: { 'content-type': 'application/json' } }).then(
      (reply) => reply.json(),
    );
  const snapshotAfter = async (text) => {
    const { id } = await control('', 'POST', '{"cassette":"a"}');
    const path = `/t/${id}/openai/v1/chat/completions`;
    box.upstream.answer = (_, response) => sendJson(response, completion(calling(call('call_1'))));
    await ask(proxy, chat([user('Go')]), { path });
    box.upstream.answer = (_, response) => sendJson(response, completion('Done.'));
    await ask(proxy, afterTool(text), { path });
    return (await control(`/${id}/trajectory`)).snapshot;
  };
  const first = await snapshotAfter('job 9f3a01 took 12 ms, 3 rows');
  expect(first).toContain('3 rows');
  expect(await snapshotAfter('job 47de88 took 1.5s, 3 rows')).toBe(first);
});

test.for([
  [{ ignoreResult: true }, 'needs a "tool"'],
  [{ tool: 'a' }, 'must have just one of'],
  [{ template: '{id}' }, 'needs a "tool" or a "place"'],
  [{ tool: 'a', template: '{id} {id}' }, 'must have one of {id}'],
  [{ tool: 'a', template: '{id}', form: 'short' }, 'has the form "short"'],
])('%j is refused', ([rule, why]) => expect(() => compileRules([rule])).toThrow(`rules[0] in the config ${why}`));
