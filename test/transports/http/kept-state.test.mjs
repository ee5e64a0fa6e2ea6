// Conversations that the provider keeps, through OpenAI's SDK.
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { ask, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** Each answer lists all that its conversation has been told. `idOf` makes an id from a count. */
async function provider(idOf = (count) => `68a1f0c2d4e6b8a${count}`) {
  const talks = new Map([['conv_fixed', []]]);
  let count = 0;
  const box = await sandbox(({ url, method, body }, response) => {
    const { conversation, previous_response_id: previous, input } = JSON.parse(body.length ? body : '{}');
    const id = `${url.endsWith('/conversations') ? 'conv' : 'resp'}_${idOf(count++)}`;
    if (method === 'GET') return sendJson(response, { data: talks.get(url.split('/')[3]) });
    const talk = conversation ? talks.get(conversation) : [...(talks.get(previous) ?? [])];
    talks.set(id, talk);
    if (!input) return sendJson(response, { id, object: 'conversation' });
    talk.push(input);
    const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: talk.join(' / ') }] }];
    sendJson(response, { id, object: 'response', status: 'completed', output });
  });
  /** Gives each answer, or the error in its place. The input `items` reads the conversation. */
  async function talk(mode, inputs, { fixed, chained, proxy } = {}) {
    const { url } = proxy ?? (await box.open(mode));
    const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: 'made-up', maxRetries: 0 });
    const conversation = chained ? undefined : (fixed ?? (await client.conversations.create()).id);
    const answers = [];
    let previous;
    const say = async (input) => {
      if (input === 'items') return (await client.conversations.items.list(conversation)).data.join();
      const reply = await client.responses.create({ model: 'm', input, conversation, previous_response_id: previous });
      if (chained) previous = reply.id;
      return reply.output_text;
    };
    for (const input of inputs) answers.push(await say(input).catch(({ message }) => message));
    return answers;
  }
  return { ...box, talk };
}

const missed = (words) => expect.stringMatching(new RegExp(`^400 Reprise: .*${words}`));

test('after a changed turn, no later turn replays and nothing goes live into the old conversation', async () => {
  const box = await provider();
  expect(await box.talk('auto', ['Ada', 'Who?', 'items'])).toEqual(['Ada', 'Ada / Who?', 'Ada,Who?']);
  expect(await box.talk('replay', ['Ada', 'Who?', 'items'])).toEqual(['Ada', 'Ada / Who?', 'Ada,Who?']);
  for (const mode of ['auto', 'replay']) {
    expect(await box.talk(mode, ['Bob', 'Who?', 'items'])).toEqual([
      missed('recorded Ada, now Bob. Record it with --mode record: .*from an earlier run'),
      missed('an earlier turn .* has changed'),
      missed('an earlier turn .* has changed'),
    ]);
  }
  expect(await box.talk('replay', ['Who?'])).toEqual([missed('after a turn .* that has not been sent')]);
  expect(await box.talk('replay', ['Ada', 'items'])).toEqual(['Ada', missed('that has not been sent')]);
  expect(box.upstream.seen).toHaveLength(4);
  for (const mode of ['record', 'replay']) expect(await box.talk(mode, ['Bob', 'Who?'])).toEqual(['Bob', 'Bob / Who?']);
});

test('a read does not answer once the conversation has gone on', async () => {
  const box = await provider();
  await box.talk('auto', ['items', 'Ada']);
  expect(await box.talk('replay', ['Ada', 'items'])).toEqual(['Ada', missed('now has a turn')]);
});

test('under a bare serve, a conversation replays again and again', async () => {
  const box = await provider();
  await box.talk('auto', ['Ada', 'Who?']);
  await box.open('replay');
  const proxy = await box.serve('replay');
  const answers = [];
  for (const name of ['Ada', 'Bob', 'Ada', 'Ada']) answers.push((await box.talk('', [name, 'Who?'], { proxy }))[1]);
  expect(answers).toEqual(['Ada / Who?', missed('has changed'), 'Ada / Who?', 'Ada / Who?']);
});

test('a conversation with a fixed id goes live from its first turn, and each run of it replays as it was', async () => {
  const box = await provider();
  const fixed = 'conv_fixed';
  const ada = await box.talk('auto', ['Ada', 'Who?'], { fixed });
  const bob = await box.talk('auto', ['Bob', 'Who?'], { fixed });
  expect(bob[1]).toBe('Ada / Who? / Bob / Who?');
  expect(await box.talk('replay', ['Bob', 'Who?'], { fixed })).toEqual(bob);
  expect(await box.talk('replay', ['Ada', 'Who?'], { fixed })).toEqual(ada);
});

test.for([
  ['new', undefined],
  ['the same', (count) => count % 2],
])('a chain of responses follows its own turns, with %s ids on each run', async ([, idOf]) => {
  const box = await provider(idOf);
  for (const mode of ['auto', 'replay'])
    for (const name of ['Ada', 'Bob'])
      expect(await box.talk(mode, [name, 'Who?'], { chained: true })).toEqual([name, `${name} / Who?`]);
});

test.for([
  ['/api/projects/p/threads/thread_1a2b3c/messages', {}, 'missed'],
  ['/retrieveAndGenerate', { sessionId: 's1' }, 'missed'],
  ['/v1/projects/p/reasoningEngines/1:streamQuery', { input: { session_id: 's1' } }, 'missed'],
  ['/forum/threads/42/messages', { sessionId: 's1' }, 'replayed'],
])('after a changed turn at %s %j, the next is %s', async ([path, fields, expected]) => {
  const box = await sandbox((_, response) => sendJson(response, { answer: 'Ada' }));
  const talk = async (mode, name) => {
    const proxy = await box.open(mode, { upstream: { cloud: box.upstream.url } });
    await ask(proxy, { ...fields, text: name }, { path: `/cloud${path}` });
    return (await ask(proxy, { ...fields, text: 'Who?' }, { path: `/cloud${path}` })).outcome;
  };
  await talk('auto', 'Ada');
  expect([await talk('replay', 'Ada'), await talk('replay', 'Bob')]).toEqual(['replayed', expected]);
});

test("a shop's checkout session is no conversation", async () => {
  const box = await sandbox((_, response) => sendJson(response, { id: 'cs_123456' }));
  const send = async (...paths) => {
    const proxy = await box.open('auto', { upstream: { shop: box.upstream.url } });
    const outcomes = [];
    for (const path of paths)
      outcomes.push((await ask(proxy, {}, { path: `/shop/v1/checkout/sessions${path}` })).outcome);
    return outcomes;
  };
  await send('');
  expect(await send('', '/cs_123456/expire')).toEqual(['replayed', 'recorded']);
});
