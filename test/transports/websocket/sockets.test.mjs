import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ask } from '../../support/chat.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { dial, realtime, respond, responses, socketBox, userItem } from './support.mjs';

const RESPONSES = '/openai/v1/responses';
const REALTIME = '/openai/v1/realtime?model=m';
const SETUP = { type: 'session.update', session: { instructions: 'Be brief.' } };
const MISS = expect.stringContaining('has no recording');

async function talk(proxy, path, ...texts) {
  const client = await dial(proxy, path);
  if (path === REALTIME) client.say(SETUP);
  const said = [];
  for (const text of texts) said.push(await client.turn(text));
  client.socket.close();
  await client.closed;
  return said;
}
const stored = (box) => Object.values(box.files()).flatMap((text) => JSON.parse(text).exchanges);

test("the second turn's frames wait for the second message", async () => {
  const box = await socketBox(responses);
  await talk(await box.open('record'), RESPONSES, 'one', 'two');
  const client = await dial(await box.open('replay'), RESPONSES);
  await client.turn('one');
  client.socket.ping();
  await once(client.socket, 'pong');
  expect(client.frames.join()).not.toContain('two');
  expect(await client.turn('two')).toBe('re: two');
});

test('a message is answered only after the same earlier ones, and a miss closes the socket', async () => {
  const box = await socketBox(realtime());
  await talk(await box.open('record'), REALTIME, 'one', 'two');
  const client = await dial(await box.open('replay'), REALTIME);
  client.say(SETUP);
  expect(await client.turn('two')).toContain('recorded only after other messages');
  expect((await client.closed)[0]).toBe(1008);
  const proxy = await box.open('replay');
  expect((await talk(proxy, REALTIME, 'one', 'two', 'three'))[2]).toContain('past its last recorded message');
  const other = await dial(proxy, '/openai/v1/realtime?model=other');
  expect((await other.until(/error/)).error.message).toEqual(MISS);
});

test('sockets that begin alike keep their own recordings, in any order', async () => {
  const box = await socketBox(realtime());
  const all = (proxy, names) => Promise.all([...names].map((name) => talk(proxy, REALTIME, 'hi', name)));
  for (const [mode, names] of [
    ['record', 'abc'],
    ['replay', 'cab'],
    ['record', 'bca'],
    ['replay', 'abc'],
    ['replay', 'c'],
  ]) {
    expect(await all(await box.open(mode), names)).toEqual([...names].map((name) => ['re: hi', `re: hi,${name}`]));
  }
  expect(stored(box)).toHaveLength(18);
});

test('a turn that is recorded again with another answer takes its old sequel away', async () => {
  const box = await socketBox(realtime('old'));
  await talk(await box.open('record'), REALTIME, 'one', 'two');
  box.talk = realtime('new');
  await talk(await box.open('record'), REALTIME, 'one');
  expect(await talk(await box.open('replay'), REALTIME, 'one', 'two')).toEqual(['new: one', MISS]);
});

test('auto goes live after a replayed setup, which the server hears and the client does not hear twice', async () => {
  const box = await socketBox(realtime());
  await talk(await box.open('auto'), REALTIME, 'one');
  let proxy = await box.open('auto');
  const client = await dial(proxy, REALTIME);
  client.say(SETUP);
  expect(await client.turn('other')).toBe('re: other');
  expect(client.frames.filter((frame) => frame.includes('"session.'))).toHaveLength(2);
  expect(box.heard.slice(3)).toEqual([SETUP, userItem('other'), { type: 'response.create' }]);
  expect(await talk(proxy, REALTIME, 'one')).toEqual(['re: one']);
  proxy = await box.open('replay');
  for (const text of ['other', 'one']) expect(await talk(proxy, REALTIME, text)).toEqual([`re: ${text}`]);
  expect(box.sockets).toHaveLength(2);
});

test('auto refuses to go live after a replayed answer that the server would have to know', async () => {
  const box = await socketBox(responses);
  await talk(await box.open('auto'), RESPONSES, 'one');
  const client = await dial(await box.open('auto'), RESPONSES);
  await client.turn('one');
  expect(await client.turn('two', { previous_response_id: client.lastId })).toContain('--mode record');
  expect(box.sockets).toHaveLength(1);
  for (const mode of ['auto', 'replay'])
    expect(await talk(await box.open(mode), RESPONSES, 'one', 'alone')).toEqual(['re: one', 're: alone']);
  expect(box.heard.map(({ input }) => input)).toEqual(['one', 'alone']);
});

test('present ids are written back across deltas, and into an error that quotes an event id', async () => {
  const box = await socketBox(realtime());
  for (const mode of ['record', 'replay']) {
    const id = crypto.randomUUID();
    const client = await dial(await box.open(mode), REALTIME);
    expect(await client.turn(`order ${id}`)).toBe(`re: order ${id}`);
    expect(client.frames.map((frame) => JSON.parse(frame).delta).join('')).toBe(`re: order ${id}`);
    client.say({ type: 'response.cancel', event_id: mode });
    expect((await client.until(/"error"/)).error.event_id).toBe(mode);
  }
  expect(box.sockets).toHaveLength(1);
});

test('any socket keeps its text and binary frames, its subprotocol and its close, but no key', async () => {
  const bytes = Buffer.from([0, 255, 254, 10]);
  const box = await socketBox(
    (socket, { headers }) => {
      const key = headers['sec-websocket-protocol'].split('.')[1].split(',')[0];
      socket.send('hello\nthere');
      socket.on('message', (data, isBinary) => {
        if (isBinary) return socket.send(data);
        socket.send('');
        socket.send(Buffer.concat([bytes, Buffer.from(key)]));
        socket.close(4001, `bye ${key}`);
      });
    },
    { handleProtocols: () => 'chat' },
  );
  const run = async (mode) => {
    const protocols = [`openai-insecure-api-key.${madeUp(mode)}`, 'chat'];
    const client = await dial(await box.open(mode), `/openai/feed?api_key=${madeUp(`url ${mode}`)}`, protocols);
    client.socket.send(bytes);
    client.socket.send('end');
    const [code] = await client.closed;
    return [client.socket.protocol, code, ...client.frames.slice(0, 3), client.frames[3].subarray(0, 4)];
  };
  for (const mode of ['record', 'replay'])
    expect(await run(mode)).toEqual(['chat', 4001, 'hello\nthere', bytes, '', bytes]);
  const binary = stored(box).flatMap(({ reply }) => reply.frames.filter((frame) => frame.includes('base64')));
  const text = JSON.stringify(box.files()) + binary.map((frame) => atob(JSON.parse(frame).base64));
  for (const label of ['record', 'url record']) expect(text).not.toContain(madeUp(label));
});

test('a secret that a message of the client cuts in two is redacted', async () => {
  const secret = madeUp('cut');
  const delta = (text) => ({ type: 'response.output_text.delta', delta: text });
  const box = await socketBox((socket) =>
    socket.hear(({ type }) => {
      const isFirst = type === 'response.create';
      if (isFirst) socket.say({ type: 'response.created', response: { id: 'r' } });
      socket.say(delta(isFirst ? secret.slice(0, 20) : secret.slice(20)));
      if (!isFirst) socket.say({ type: 'response.completed', response: { id: 'r' } });
    }),
  );
  const proxy = await box.open('record', { env: { SHOP_TOKEN: secret } });
  const client = await dial(proxy, RESPONSES);
  client.say({ type: 'response.create', input: 'one' });
  await client.until(/delta/);
  client.say({ type: 'response.steer' });
  await client.until(/completed/);
  await proxy.stop();
  expect(JSON.stringify(box.files())).toContain('REDACTED__SHOP_TOKEN__');
  expect(JSON.stringify(box.files())).not.toMatch(new RegExp(`${secret.slice(0, 20)}|${secret.slice(20)}`));
});

test.for([
  ['breaks off', (socket) => socket.send('{"type":"response.created"}', () => socket.terminate())],
  ['is rate limited', (socket) => socket.close(1000, socket.say({ type: 'error', status: 429, error: {} }))],
])('a turn that %s is not saved, and the one before it is', async ([, fail]) => {
  const box = await socketBox((socket) =>
    socket.hear(({ input }) => (input === 'one' ? respond(socket, 'fine') : fail(socket))),
  );
  const client = await dial(await box.open('record'), RESPONSES);
  await client.turn('one');
  client.say({ type: 'response.create', model: 'm', input: 'two' });
  await client.closed;
  expect(await talk(await box.open('replay'), RESPONSES, 'one', 'two')).toEqual(['fine', MISS]);
});

test('a session that expires keeps the turn before', async () => {
  const box = await socketBox((socket) =>
    socket.hear(() => {
      respond(socket, 'fine');
      socket.say({ type: 'error', error: { code: 'session_expired' } });
      socket.close(1001);
    }),
  );
  const client = await dial(await box.open('record'), RESPONSES);
  await client.turn('one');
  expect((await client.closed)[0]).toBe(1001);
  expect(await talk(await box.open('replay'), RESPONSES, 'one')).toEqual(['fine']);
});

test('a turn whose client leaves is finished and saved', async () => {
  const box = await socketBox((socket) => socket.hear(() => client.closed.then(() => respond(socket, 'late'))));
  const client = await dial(await box.open('record'), RESPONSES);
  client.say({ type: 'response.create', model: 'm', input: 'one' });
  client.socket.close();
  await client.closed;
  expect(await talk(await box.open('replay'), RESPONSES, 'one')).toEqual(['late']);
});

test('a client that waits where the recorded one said more gets a miss', async () => {
  const box = await socketBox(realtime());
  await talk(await box.open('record'), REALTIME, 'one');
  const client = await dial(await box.open('replay'), REALTIME);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  client.say(SETUP);
  client.say(userItem('one'));
  client.socket.ping();
  await once(client.socket, 'pong');
  vi.advanceTimersByTime(20_000);
  expect((await client.until(/error/)).error.message).toContain('the client fell silent');
});

test('a turn that the client has whole survives kill -9', async () => {
  const box = await socketBox(responses);
  const served = await box.serve('record');
  await (await dial(served, RESPONSES)).turn('one');
  await served.stop('SIGKILL');
  expect(await talk(await box.open('replay'), RESPONSES, 'one')).toEqual(['re: one']);
});

test('thousands of audio appends record and replay', async () => {
  const box = await socketBox(realtime());
  for (const mode of ['record', 'record', 'replay']) {
    const proxy = await box.open(mode);
    const client = await dial(proxy, REALTIME);
    for (let index = 0; index < 2000; index++)
      client.say({ type: 'input_audio_buffer.append', event_id: crypto.randomUUID(), audio: 'AAAA'.repeat(50) });
    expect(await client.turn('one')).toBe('re: one');
    expect((await proxy.stop()).ok).toBe(true);
  }
  expect(stored(box)).toHaveLength(2003);
});

test('a cassette recorded over HTTP, a script and an upstream without sockets each give 426', async () => {
  const box = await socketBox(responses, { verifyClient: (_, done) => done(false, 404) });
  const gets426 = async (proxy) => {
    await expect(dial(proxy, RESPONSES)).rejects.toThrow('426');
    expect((await proxy.stop()).ok).toBe(true);
  };
  await gets426(await box.open('record'));
  await gets426(await box.open('auto', { script: box.write('script.json', { rules: [{ reply: { text: 'hi' } }] }) }));
  await ask(await box.open('record'), { model: 'm', input: 'one' }, { path: RESPONSES });
  const upgrades = vi.fn();
  box.upstream.server.on('upgrade', upgrades);
  for (const mode of ['replay', 'auto']) await gets426(await box.open(mode));
  expect(upgrades).not.toHaveBeenCalled();
});

test("the upstream's refusal of a key reaches the client, and nothing is saved", async () => {
  const box = await socketBox(realtime(), { verifyClient: (_, done) => done(false, 401) });
  const proxy = await box.open('record');
  await expect(dial(proxy, REALTIME)).rejects.toThrow('401');
  expect((await proxy.stop()).counts).toMatchObject({ forwarded: 1, recorded: 0 });
});

test('a request that offers h2c stays a request', async () => {
  const proxy = await (await socketBox(responses)).open('passthrough');
  const headers = { connection: 'Upgrade', upgrade: 'h2c' };
  const [response] = await once(request(proxy.url + RESPONSES, { method: 'POST', headers }).end('{}'), 'response');
  expect(response.resume().statusCode).toBe(200);
});

test.for([
  ['', 1],
  ['example.test, 127.0.0.1', 0],
])('a proxy variable applies to the upstream socket, with NO_PROXY "%s"', async ([NO_PROXY, count]) => {
  const box = await socketBox(responses);
  const tunnels = [];
  const tunnel = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(box.upstream.server.address().port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void tunnel.close());
  const env = { HTTP_PROXY: `http://127.0.0.1:${tunnel.address().port}`, NO_PROXY };
  expect(await talk(await box.open('record', { env }), RESPONSES, 'one')).toEqual(['re: one']);
  expect(tunnels).toEqual(Array(count).fill(new URL(box.upstream.url).host));
});

test('show prints the turns, and accept keeps the answers after a changed setup', async () => {
  const box = await socketBox(realtime());
  await talk(await box.open('record'), REALTIME, 'one');
  const reworded = async () => {
    const proxy = await box.open('replay');
    const client = await dial(proxy, REALTIME);
    client.say({ ...SETUP, session: { instructions: 'Be very brief.' } });
    const said = await client.turn('one');
    await proxy.stop();
    return said;
  };
  expect(await reworded()).toContain('Be very brief');
  expect((await box.reprise(['accept', '1'])).code).toBe(0);
  expect(await reworded()).toBe('re: one');
  expect((await box.reprise(['show', 'default'])).stdout).toContain('re: one');
});
