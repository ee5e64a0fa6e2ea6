import { expect, test } from 'vitest';
import { FAULTS } from '../../src/script/faults.ts';
import { ask, CHAT, chat } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';

const parameters = {
  type: 'object',
  properties: { unit: { enum: ['C'] }, city: { type: 'string' } },
  required: ['city'],
};
const tools = [{ type: 'function', function: { name: 'weather', parameters } }];
const STREAMED = chat('Hi', { stream: true, tools });

const begin = (proxy, signal) => fetch(proxy.url + CHAT, { method: 'POST', body: JSON.stringify(STREAMED), signal });

async function recorded() {
  const box = await sandbox((_, response) =>
    send(response, REPLIES.chat({ stream: true, text: 'Let me look.', calls: [['weather', { city: 'Oslo' }]] })),
  );
  return { box, whole: (await ask(await box.open('record'), STREAMED)).text };
}

test('no fault uses up the recording, changes the cassette or goes live', async () => {
  const { box, whole } = await recorded();
  for (const fault of Object.keys(FAULTS).filter((name) => name !== 'latency')) {
    const proxy = await box.open('auto', { script: { rules: [{ fault, times: 1 }] } });
    const leave = new AbortController();
    const damaged = await begin(proxy, leave.signal);
    expect(damaged.headers.get('x-reprise'), fault).toBe('faulted');
    if (fault === 'stall') leave.abort();
    expect(await damaged.text().catch(() => 'broken'), fault).not.toBe(whole);
    expect(await ask(proxy, STREAMED), fault).toMatchObject({ outcome: 'replayed', text: whole });
    expect(await proxy.stop()).toMatchObject({ ok: true, counts: { faulted: 1, replayed: 1, recorded: 0 } });
  }
  expect(box.upstream.seen).toHaveLength(1);
});

test('a stream breaks after the given frame, and a stall with a time goes on', async () => {
  const { box, whole } = await recorded();
  const under = (fault) => box.open('replay', { script: { rules: [{ fault }] } });
  const two = whole
    .split(/(?<=\n\n)/)
    .slice(0, 2)
    .join('');
  expect((await ask(await under({ type: 'early-end', frame: 2 }), STREAMED)).text).toBe(two);
  let got = '';
  const reading = async (reply) => {
    for await (const chunk of reply.body) got += Buffer.from(chunk);
  };
  await expect(reading(await begin(await under({ type: 'disconnect', frame: 2 })))).rejects.toThrow();
  expect(got).toBe(two);
  expect((await ask(await under({ type: 'stall', ms: 5 }), STREAMED)).text).toBe(whole);
  expect(await ask(await under({ type: 'latency', ms: 5 }), STREAMED)).toMatchObject({
    outcome: 'replayed',
    text: whole,
  });
});

test.for([
  ['invalid-arguments', 'weather', '{"unit":"C","'],
  ['missing-argument', 'weather', '{"unit":"C"}'],
  [{ type: 'wrong-type', argument: 'unit' }, 'weather', '{"unit":{"value":"C"},"city":"text"}'],
  ['unknown-tool', 'no_such_tool', '{"unit":"C","city":"text"}'],
])('with nothing to damage, %j makes up a call to the tool on offer', async ([fault, name, text]) => {
  const proxy = await (await sandbox()).open(undefined, { script: { rules: [{ fault }] } });
  const { message } = (await ask(proxy, chat('Hi', { tools }))).json.choices[0];
  expect(message.tool_calls[0].function).toEqual({ name, arguments: text });
});

test('past a limit, requests are turned away with the time to wait', async () => {
  const box = await sandbox();
  const timed = await box.open(undefined, { script: { limits: { requestsPerMinute: 2 }, rules: [{ reply: 'ok' }] } });
  const replies = [await ask(timed, chat('Hi')), await ask(timed, chat('Hi')), await ask(timed, chat('Hi'))];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 429]);
  expect(Number(replies[2].headers['retry-after'])).toBeGreaterThan(30);

  const proxy = await box.open(undefined, {
    script: { limits: { concurrency: 1 }, rules: [{ fault: 'stall', times: 1 }, { reply: 'ok' }] },
  });
  const leave = new AbortController();
  await begin(proxy, leave.signal);
  expect((await ask(proxy, chat('Hi'))).status).toBe(429);
  leave.abort();
  await expect.poll(async () => (await ask(proxy, chat('Hi'))).status).toBe(200);
});

test('a take that ends does not wait for a stall', async () => {
  const proxy = await (await sandbox()).open(undefined, { script: { rules: [{ fault: 'stall' }] } });
  const reply = await begin(proxy);
  expect((await proxy.stop()).counts.faulted).toBe(1);
  await expect(reply.text()).rejects.toThrow();
});

test('a damaged cassette that is met after a scripted wait is an error, and the proxy goes on', async () => {
  const { box } = await recorded();
  const rules = [{ fault: { type: 'latency', ms: 1 } }, { fault: 'disconnect' }];
  const proxy = await box.open('replay', { script: { rules } });
  const [name] = Object.keys(box.files());
  box.write(`cassettes/${name}`, '{');
  const reply = await ask(proxy, STREAMED);
  expect([reply.outcome, reply.headers['x-reprise-error']]).toEqual(['failed', 'cassette_damaged']);
  expect((await proxy.stop()).errors).toEqual([expect.stringContaining(name)]);
});
