import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { dial, respond, socketBox } from './support.mjs';

const PATH = '/openai/v1/feed';
const FILLER = 'word '.repeat(13_000);
/** 65 MB, which is far more than the kernel's buffers hold. */
const COUNT = 1000;
const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const numberOf = (data) => Number.parseInt(data, 10);
const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** Sends as fast as the other end reads. */
function flood(socket, count = COUNT) {
  const progress = { sent: 0 };
  const next = (error) => error || progress.sent === count || socket.send(`${progress.sent++} ${FILLER}`, next);
  next();
  return progress;
}

async function stalled(progress) {
  for (let before; before !== progress.sent; await sleep(200)) before = progress.sent;
  return progress.sent;
}

async function liveSocket(mode) {
  let server;
  const box = await socketBox((socket) => {
    server = socket;
  });
  const proxy = await box.open(mode);
  const { socket: client } = await dial(proxy, PATH);
  onTestFinished(() => client.terminate());
  return { box, proxy, client, server };
}

test.for([
  ['client', 'server'],
  ['server', 'client'],
])('a %s that does not read holds up the %s, and later gets all in order', async ([reader, writer]) => {
  const ends = await liveSocket('passthrough');
  const heard = [];
  ends[reader].on('message', (data) => heard.push(numberOf(data))).pause();
  expect(await stalled(flood(ends[writer]))).toBeLessThan(COUNT / 2);
  ends[reader].resume();
  await eventually(() => expect(heard).toEqual(numbers(COUNT)));
});

test('a server that was held up is let go when the client leaves', async () => {
  const { client, server } = await liveSocket('passthrough');
  client.pause();
  await stalled(flood(server));
  client.close(4001);
  client.resume();
  expect((await once(server, 'close'))[0]).toBe(4001);
});

test('a turn is saved when the proxy stops, though its client does not read', async () => {
  const delta = { type: 'response.output_text.delta', output_index: 0, delta: FILLER };
  const box = await socketBox((socket) =>
    socket.hear(() => {
      for (const _ of numbers(200)) socket.say(delta);
      respond(socket, 'Done.');
    }),
  );
  const proxy = await box.open('record');
  const client = await dial(proxy, '/openai/v1/responses');
  onTestFinished(() => client.socket.terminate());
  client.socket.pause();
  client.say({ type: 'response.create', model: 'm', input: 'Go on.' });
  await eventually(() => expect(box.heard).toHaveLength(1));
  expect(await proxy.stop()).toMatchObject({ counts: { recorded: 2, failed: 0 }, unrecorded: [] });
});

test('replay writes no further ahead than the client reads', async () => {
  const count = 250;
  const { box, client, server } = await liveSocket('record');
  const recorded = [];
  client.on('message', (data) => recorded.push(numberOf(data)));
  flood(server, count);
  await eventually(() => expect(recorded).toHaveLength(count));
  client.close();

  const proxy = await box.open('replay');
  const send = vi.spyOn(WebSocket.prototype, 'send');
  onTestFinished(() => send.mockRestore());
  const { socket, frames } = await dial(proxy, PATH);
  socket.pause();
  expect(send.mock.contexts[0].bufferedAmount).toBeLessThan(1 << 20);
  socket.resume();
  await eventually(() => expect(frames.map(numberOf)).toEqual(numbers(count)));
});
