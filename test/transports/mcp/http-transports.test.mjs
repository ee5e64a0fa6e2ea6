import { describe, expect, test } from 'vitest';
import { sandbox, startUpstream } from '../../support/sandbox.mjs';

const VERSION = '2025-11-25';
const SESSION = 'the-servers-own-session';
const JSON_TYPE = { 'content-type': 'application/json' };
const STREAM_TYPE = { 'content-type': 'text/event-stream' };

const rpc = (fields) => ({ jsonrpc: '2.0', ...fields });
const event = (message, id) => `${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(message)}\n\n`;
const CALL = rpc({ id: 1, method: 'tools/call', params: { name: 'work' } });
const DONE = rpc({ id: 1, result: { content: [] } });
const log = (data) => rpc({ method: 'notifications/message', params: { level: 'info', data } });

/** A server that shakes hands, and leaves calls, resumptions and its own stream to the test. */
const scripted =
  ({ call, resume, listen = (response) => response.writeHead(405).end() }) =>
  (request, response) => {
    const { method, headers } = request;
    if (method === 'GET')
      return headers['last-event-id'] ? resume(response, headers['last-event-id']) : listen(response);
    if (method === 'DELETE' || request.json.id === undefined) return response.writeHead(202).end();
    if (request.json.method !== 'initialize') return call(response, request.json);
    const result = { protocolVersion: VERSION, capabilities: {}, serverInfo: { name: 'scripted', version: '1' } };
    response.writeHead(200, { ...JSON_TYPE, 'mcp-session-id': SESSION }).end(JSON.stringify(rpc({ id: 0, result })));
  };

async function connect(box, mode, { version = VERSION, ...options } = {}) {
  const proxy = await box.open(mode, { upstream: { tools: `${box.upstream.url}/mcp` }, ...options });
  const headers = { ...JSON_TYPE, accept: 'application/json, text/event-stream' };
  const send = (method, message, more) =>
    fetch(`${proxy.url}/mcp/tools`, { method, headers: { ...headers, ...more }, body: JSON.stringify(message) });
  const params = { protocolVersion: version, capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const opened = await send('POST', rpc({ id: 0, method: 'initialize', params }));
  const greeting = await opened.text();
  Object.assign(headers, { 'mcp-session-id': opened.headers.get('mcp-session-id'), 'mcp-protocol-version': version });
  await send('POST', rpc({ method: 'notifications/initialized' }));
  return {
    greeting,
    post: (message) => send('POST', message),
    get: (lastId) => send('GET', undefined, lastId && { 'last-event-id': lastId }),
    end: () => send('DELETE'),
  };
}

/** Reads a stream to its end, or hangs up after `count` messages. */
async function read(response, count = Infinity) {
  let text = '';
  const fields = (name) => [...text.matchAll(new RegExp(`^${name}: (.+)\n`, 'gm'))].map(([, value]) => value);
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (fields('data').length >= count) break;
  }
  return { text, messages: fields('data').map((data) => JSON.parse(data)), ids: fields('id') };
}

const dropAfterPriming = (response) => response.writeHead(200, STREAM_TYPE).end('id: a\nretry: 1\ndata: \n\n');
const finish = (response) => response.writeHead(200, STREAM_TYPE).end(event(DONE, 'z'));

describe('a server that drops its stream', () => {
  const quiet = (response) => response.writeHead(200, STREAM_TYPE).end();
  test.each([
    ['answers at once', []],
    ['has nothing to say for many polls', Array(6).fill(quiet)],
    ['cuts the connection once', [(response) => response.destroy()]],
    ['is unavailable once', [(response) => response.writeHead(503).end()]],
  ])('and then %s is resumed, and the call replays whole', async (_, setbacks) => {
    const replies = [...setbacks, finish];
    const box = await sandbox(scripted({ call: dropAfterPriming, resume: (response) => replies.shift()(response) }));
    for (const mode of ['record', 'replay']) {
      expect((await read(await (await connect(box, mode)).post(CALL))).messages).toEqual([DONE]);
    }
    const resumed = box.upstream.seen.filter(({ headers }) => headers['last-event-id']);
    expect(resumed).toHaveLength(setbacks.length + 1);
    for (const { headers } of resumed) {
      expect(headers).toMatchObject({
        'last-event-id': 'a',
        'mcp-session-id': SESSION,
        'mcp-protocol-version': VERSION,
      });
    }
  });

  test('in the middle of an event is asked for that event again', async () => {
    const call = (response) =>
      response
        .writeHead(200, STREAM_TYPE)
        .write(`retry: 1\n${event(log('one'), 'a')}id: b\ndata: {"json`, () => response.destroy());
    const resume = (response, lastId) =>
      response.writeHead(200, STREAM_TYPE).end(event(log(`after ${lastId}`)) + event(DONE));
    const client = await connect(await sandbox(scripted({ call, resume })), 'record');
    expect((await read(await client.post(CALL))).messages).toEqual([log('one'), log('after a'), DONE]);
  });

  test.each([
    ['refuses to resume', (response) => response.writeHead(405).end(), /status 405/],
    ['stays unavailable', (response) => response.writeHead(503).end(), /status 503/],
    [
      'sends an event beyond the limit',
      (response) => response.writeHead(200, STREAM_TYPE).end(event(log('x'.repeat(2 << 20)))),
      /--max-body-mb/,
    ],
  ])('and %s fails the call with the cause', async (_, resume, cause) => {
    const client = await connect(await sandbox(scripted({ call: dropAfterPriming, resume })), 'record', {
      maxBodyMb: 1,
    });
    const { messages } = await read(await client.post(CALL));
    expect(messages).toMatchObject([{ id: 1, error: { message: expect.stringMatching(cause) } }]);
  });

  test('for what belongs to no request is listened to again, however often', async () => {
    let visits = 0;
    const listen = (response) =>
      response.writeHead(200, STREAM_TYPE).end(++visits === 6 ? event(log('late')) : 'retry: 1\n\n');
    const client = await connect(await sandbox(scripted({ listen })), 'record');
    expect((await read(await client.get(), 1)).messages).toEqual([log('late')]);
  });
});

describe('a client that drops its stream', () => {
  test('does not cancel the call, and gets the rest once, live and replayed', async () => {
    let held;
    const call = (response) => {
      held = response.writeHead(200, STREAM_TYPE);
      held.write(event(log('one')));
    };
    const box = await sandbox(scripted({ call }));
    for (const mode of ['record', 'replay']) {
      const client = await connect(box, mode);
      const { ids } = await read(await client.post(CALL), 1);
      if (mode === 'record') held.end(event(log('two')) + event(DONE));
      // The first id is that of the priming event.
      const rest = await read(await client.get(ids[1]));
      expect(rest.messages).toEqual([log('two'), DONE]);
      expect((await client.get(rest.ids.at(-1))).status).toBe(405);
    }
  });

  test('gets what belongs to no request from where it left off', async () => {
    let held;
    const listen = (response) => {
      held = response.writeHead(200, STREAM_TYPE);
      held.write(event(log('one')));
    };
    const client = await connect(await sandbox(scripted({ listen })), 'record');
    const { ids } = await read(await client.get(), 1);
    held.write(event(log('two')));
    expect((await read(await client.get(ids.at(-1)), 1)).messages).toEqual([log('two')]);
  });
});

test.each([
  ['2025-06-18', false],
  ['2025-11-25', true],
])('whether a client of %s is sent an event with no data: %s', async (version, isPrimed) => {
  const client = await connect(await sandbox(scripted({ call: finish })), 'record', { version });
  expect((await read(await client.post(CALL))).text.includes('data: \n')).toBe(isPrimed);
});

test("a refusal is passed on without the server's session id, which the client would take for its own", async () => {
  const headers = { 'mcp-session-id': SESSION, 'retry-after': '3' };
  const call = (response) => response.writeHead(429, headers).end(Buffer.from('trop tôt', 'latin1'));
  const response = await (await connect(await sandbox(scripted({ call })), 'record')).post(CALL);
  expect([response.status, response.headers.get('retry-after')]).toEqual([429, '3']);
  expect(response.headers.get('mcp-session-id')).not.toBe(SESSION);
  expect(await response.text()).toMatch(/^trop t.t$/);
});

test('a session that the server has forgotten ends for the client too', async () => {
  const box = await sandbox(scripted({ call: (response) => response.writeHead(404).end() }));
  const client = await connect(box, 'record');
  expect((await client.post(CALL)).status).toBe(404);
  expect((await client.get()).status).toBe(404);
});

test("ending a session ends the server's", async () => {
  const box = await sandbox(scripted({}));
  const client = await connect(box, 'record');
  expect((await client.end()).status).toBe(200);
  await expect
    .poll(() => box.upstream.seen.at(-1))
    .toMatchObject({ method: 'DELETE', headers: { 'mcp-session-id': SESSION } });
  expect((await client.post(CALL)).status).toBe(404);
});

test('a batch of 2025-03-26 is answered as one, live and replayed', async () => {
  const call = (response, { id }) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify(rpc({ id, result: { id } }), null, 2));
  const box = await sandbox(scripted({ call }));
  for (const mode of ['record', 'replay']) {
    const client = await connect(box, mode, { version: '2025-03-26' });
    const responses = await (await client.post([CALL, rpc({ id: 2, method: 'tools/list' })])).json();
    expect(responses.sort((a, b) => a.id - b.id)).toEqual([1, 2].map((id) => rpc({ id, result: { id } })));
  }
});

test('a redirect on the same origin is followed', async () => {
  const answer = scripted({ call: finish });
  const box = await sandbox((request, response) =>
    request.url === '/mcp' ? response.writeHead(307, { location: '/mcp/' }).end() : answer(request, response),
  );
  expect((await read(await (await connect(box, 'record')).post(CALL))).messages).toEqual([DONE]);
});

test('an HTTP+SSE endpoint on another origin is sent nothing', async () => {
  const other = await startUpstream((_, response) => response.end());
  const box = await sandbox(({ method }, response) =>
    method === 'GET'
      ? response.writeHead(200, STREAM_TYPE).write(`event: endpoint\ndata: ${other.url}\n\n`)
      : response.writeHead(405).end(),
  );
  expect((await connect(box, 'record')).greeting).toContain('an endpoint on another origin');
  expect(other.seen).toEqual([]);
});

test('in auto, the first miss repeats the handshake and goes on in the new session', async () => {
  const box = await sandbox(scripted({ call: finish }));
  await connect(box, 'record');
  const client = await connect(box, 'auto');
  box.upstream.seen.length = 0;
  expect((await read(await client.post(CALL))).messages).toEqual([DONE]);
  const posts = box.upstream.seen.filter(({ method }) => method === 'POST');
  expect(posts.map(({ json, headers }) => [json.method, headers['mcp-session-id']])).toEqual([
    ['initialize', undefined],
    ['notifications/initialized', SESSION],
    ['tools/call', SESSION],
  ]);
});

test('a notification that the server refuses leaves the session working', async () => {
  const answer = scripted({ call: finish });
  const box = await sandbox((request, response) =>
    request.body.includes('list_changed') ? response.writeHead(500).end() : answer(request, response),
  );
  const client = await connect(box, 'record');
  expect((await client.post(rpc({ method: 'notifications/roots/list_changed' }))).status).toBe(202);
  expect((await read(await client.post(CALL))).messages).toEqual([DONE]);
});
