import { expect, test } from 'vitest';
import { sendJson } from '../../support/chat.mjs';
import { data } from '../../support/providers.mjs';
import { notesBox } from './raw-client.mjs';

/** The server answers `method` with `answer(response, id)`, and all else as before. */
function misbehave(box, method, answer) {
  const usual = box.upstream.answer;
  box.upstream.answer = (request, response) =>
    request.method === 'POST' && request.json.method === method
      ? answer(response, request.json.id)
      : usual(request, response);
}
const rpc = (message) => ({ jsonrpc: '2.0', ...message });
const MISS = /^! .*has no recording/;

test.for([
  ['answers with another id', (response) => sendJson(response, rpc({ id: 99, result: {} })), 'with another id'],
  [
    'is overloaded',
    (response, id) => sendJson(response, rpc({ id, error: { code: 1, message: 'Busy' } }), 503),
    'Busy',
  ],
])('a call whose server %s gets an error, and is not saved', async ([, answer, words]) => {
  const box = await notesBox();
  misbehave(box, 'tools/call', answer);
  expect(await (await box.http('record')).call('echo')).toContain(words);
  expect(await (await box.http('replay')).call('echo')).toMatch(MISS);
});

test('a line that is not JSON-RPC is passed over', async () => {
  const box = await notesBox();
  misbehave(box, 'tools/call', (response, id) => {
    const answer = JSON.stringify(rpc({ id, result: { content: [{ text: 'fine' }] } }));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: Listening\n\ndata: ${answer}\n\n`);
  });
  for (const mode of ['record', 'replay']) {
    const client = await box.http(mode);
    expect(await client.call('echo')).toBe('fine');
  }
  expect(JSON.stringify(box.files())).not.toContain('Listening');
});

test('a call that is open when the take ends is listed as left out', async () => {
  const box = await notesBox();
  const client = await box.http('record');
  client.call('slow', { ms: 60_000 }, { progressToken: 1 }).catch(() => {});
  await expect.poll(() => client.heard.at(-1).method).toBe('notifications/progress');
  expect((await client.proxy.stop(0)).unrecorded).toEqual([expect.stringContaining('before the server answered')]);
  expect(await (await box.http('replay')).call('slow', { ms: 60_000 })).toMatch(MISS);
});

test('in auto, a server that refuses the repeated handshake is sent no call', async () => {
  const box = await notesBox();
  await box.http('record');
  misbehave(box, 'initialize', (response, id) =>
    sendJson(response, rpc({ id, error: { code: 1, message: 'Too old' } })),
  );
  expect(await (await box.http('auto')).call('poke')).toContain('refused the handshake: Too old');
  expect(box.upstream.seen.map(({ body }) => body).join()).not.toContain('poke');
});

test('in auto, a server that joins late is given the roots that the client gave in replay', async () => {
  const box = await notesBox();
  const answers = () => box.upstream.seen.filter(({ body }) => body.includes('"result"')).map(({ json }) => json);
  let asks = 0;
  misbehave(box, 'initialize', (response, id) => {
    const said = [
      { id: `roots ${++asks}`, method: 'roots/list' },
      { id, result: { protocolVersion: '2025-11-25' } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': `session-${asks}` });
    response.end(said.map((message) => data(rpc(message))).join(''));
  });
  await box.http('record');
  await expect.poll(answers).toHaveLength(1);
  const client = await box.http('auto');
  client.action = 'never asked again';
  expect(await client.call('echo', { text: 'live' })).toBe('live');
  await expect.poll(() => answers().at(-1)).toEqual(rpc({ id: 'roots 2', result: { action: 'accept' } }));
});
