import { expect, test } from 'vitest';
import { ask, chat, echo, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { AGENTS, shop } from './agents.mjs';

test('one new retry is one cause, and a retry of another API is another', async () => {
  const box = await shop();
  const tests = [1, 2, 3].map((n) => ({ cassette: `t${n}`, question: `Case ${n}`, results: [] }));
  const send = async (proxy) => {
    for (const { cassette, question } of tests)
      await ask(proxy, chat(question), { path: `/c/${cassette}${AGENTS[0].path}` });
    await ask(proxy, { input: 'a' }, { path: '/openai/v1/embeddings' });
  };
  await send(await box.open('record'));
  const proxy = await box.open('replay');
  await send(proxy);
  await send(proxy);
  expect(proxy.report().causes).toMatchObject([
    { reason: 'used-up', count: 3, cassettes: 3 },
    { reason: 'used-up', count: 1 },
  ]);
});

const said = (rest) => ({ messages: [user('Go'), { role: 'assistant', content: 'Yes', ...rest }] });
const used = (input) => said({ content: [{ type: 'tool_use', id: 'c1', name: 'run', input }] });
const told = (system) => ({ ...said(), system });
const text = (text, rest) => ({ type: 'text', text, ...rest });
const CHANGES = {
  'assistant message, turn 1, at tool_calls': [said(), said({ tool_calls: null })],
  'assistant message, turn 1, at content': [said(), said({ content: null })],
  'assistant message, turn 1, at content (removed)': [
    said({ tool_calls: [] }),
    said({ tool_calls: [], content: undefined }),
  ],
  'assistant message, turn 1, in content (added)': [
    said({ content: [text('a'), text('b')] }),
    said({ content: [text('a'), text('b'), text('c')] }),
  ],
  'call to run, turn 1, at input': [used({}), used(null)],
  'call to run, turn 1, at text': [used({ text: 'a' }), used({ text: 'b' })],
  'system prompt, at system': [told(), told(null)],
  'system prompt, at citations': [told([text('a'), text('b')]), told([text('a'), text('b', { citations: null })])],
  messages: [said(), { messages: null }],
};

test('a difference names its field', async () => {
  const box = await sandbox(echo);
  let proxy;
  for (const [side, mode] of ['record', 'replay'].entries()) {
    proxy = await box.open(mode);
    for (const [index, bodies] of Object.values(CHANGES).entries())
      await ask(proxy, { model: 'm', ...bodies[side] }, { path: `/c/t${index}/anthropic/v1/messages` });
  }
  const places = proxy.report().causes.map(({ changes }) => changes.map(({ place }) => place).join(' and '));
  expect(places).toEqual(Object.keys(CHANGES));
});
