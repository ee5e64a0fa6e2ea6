import { expect, test } from 'vitest';
import { dial, realtime, respond, responses, socketBox } from './support.mjs';

const RESPONSES = '/openai/v1/responses';
const REALTIME = '/openai/v1/realtime?model=m';
const MISS = 'has no recording';

async function turnAfterSetup(proxy, text) {
  const client = await dial(proxy, REALTIME);
  client.say({ type: 'session.update', session: {} });
  return client.turn(text);
}

const atSetup = (act) => (socket) => {
  socket.say({ type: 'session.created', session: {} });
  socket.hear(() => act(socket));
};

test.for([
  [
    'refuses the setup',
    atSetup((socket) => socket.say({ type: 'error', error: {} })),
    'refused what had been replayed',
  ],
  ['hangs up', atSetup((socket) => socket.close(1011, 'Oops')), 'closed the socket with 1011 Oops'],
  ['refuses the key', undefined, 'refused the socket with 401'],
])('auto cannot go live halfway if the server %s, and keeps the old recording', async ([, talk, words]) => {
  const box = await socketBox(realtime(), { verifyClient: () => !!box.talk });
  await turnAfterSetup(await box.open('auto'), 'one');
  box.talk = talk;
  const proxy = await box.open('auto');
  expect(await turnAfterSetup(proxy, 'other')).toContain(words);
  expect((await proxy.stop()).counts).toMatchObject({ failed: 1, recorded: 0 });
  expect(await turnAfterSetup(await box.open('replay'), 'one')).toBe('re: one');
});

test('--max-live counts the turns of a socket, and refuses the next socket', async () => {
  const box = await socketBox(responses);
  const proxy = await box.open('record', { maxLive: 1 });
  const client = await dial(proxy, RESPONSES);
  expect([await client.turn('one'), await client.turn('two')]).toEqual([
    're: one',
    expect.stringContaining('--max-live'),
  ]);
  await expect(dial(proxy, RESPONSES)).rejects.toThrow('Unexpected server response');
  expect([box.sockets.length, box.heard.length, (await proxy.stop()).ok]).toEqual([1, 1, false]);
});

test('a turn larger than --max-body-mb reaches the client, and is not saved', async () => {
  const box = await socketBox((socket) =>
    socket.hear(() => {
      socket.say({ type: 'response.created', response: { id: 'r' } });
      for (const _ of [1, 2, 3]) socket.say({ type: 'response.output_text.delta', delta: 'word '.repeat(100_000) });
      socket.say({ type: 'response.completed', response: { id: 'r', output: [{ content: [{ text: 'long' }] }] } });
    }),
  );
  const proxy = await box.open('record', { maxBodyMb: 1 });
  expect(await (await dial(proxy, RESPONSES)).turn('one')).toBe('long');
  expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining('--max-body-mb')]);
});

test('a turn that is cut off by the end of the take is not saved', async () => {
  const box = await socketBox((socket) =>
    socket.hear(({ input }) => (input === 'one' ? respond(socket, 'fine') : socket.say({ type: 'response.created' }))),
  );
  const proxy = await box.open('record');
  const recording = await dial(proxy, RESPONSES);
  await recording.turn('one');
  recording.say({ type: 'response.create', model: 'm', input: 'two' });
  await recording.until(/created/);
  expect((await proxy.stop(0)).unrecorded).toEqual([expect.stringContaining('before the turn had ended')]);
  const client = await dial(await box.open('replay'), RESPONSES);
  expect([await client.turn('one'), await client.turn('two')]).toEqual(['fine', expect.stringContaining(MISS)]);
});

test('a close that tells of the moment is not replayed', async () => {
  const box = await socketBox((socket) => socket.hear(() => socket.close(1012, respond(socket, 'fine'))));
  const recording = await dial(await box.open('record'), RESPONSES);
  await recording.turn('one');
  expect((await recording.closed)[0]).toBe(1012);
  const client = await dial(await box.open('replay'), RESPONSES);
  await client.turn('one');
  client.socket.close(4000);
  expect((await client.closed)[0]).toBe(4000);
});
