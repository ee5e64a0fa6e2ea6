import { once } from 'node:events';
import { connect } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';

function sessionTo({ url }) {
  const session = connect(url).on('error', () => {});
  onTestFinished(() => session.destroy());
  return session;
}

async function call(session, headers, body) {
  const stream = session.request({ ':path': '/openai/v1/things', ...headers });
  if (body) stream.end(body);
  const [reply] = await once(stream, 'response');
  return { status: reply[':status'], outcome: reply['x-reprise'], text: await text(stream) };
}

test('what HTTP/2 records, HTTP/1 replays, with or without a body', async () => {
  const box = await sandbox(({ body }, response) => response.writeHead(body.length ? 200 : 204).end(body));
  const session = sessionTo(await box.open('auto'));
  const body = 'word '.repeat(200_000);
  const replies = await Promise.all([call(session, { ':method': 'POST' }, body), call(session)]);
  expect(replies).toEqual([
    { status: 200, outcome: 'recorded', text: body },
    { status: 204, outcome: 'recorded', text: '' },
  ]);
  const { url } = await box.open('replay');
  const again = await fetch(`${url}/openai/v1/things`, { method: 'POST', body: Buffer.from(body) });
  expect(await again.text()).toBe(body);
});

test('the guard and the size limit hold over HTTP/2', async () => {
  const session = sessionTo(await (await sandbox()).open('replay', { maxBodyMb: 1 }));
  expect((await call(session, { ':authority': 'page.example' })).status).toBe(403);
  expect((await call(session, { ':method': 'POST' }, Buffer.alloc(2 << 20))).status).toBe(413);
});

test("a client's reset ends a call that is only forwarded", async () => {
  let closed;
  const box = await sandbox((_, response) => {
    closed = once(response, 'close');
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n');
  });
  const stream = sessionTo(await box.open('passthrough')).request({ ':path': '/openai/v1/things' });
  expect(String(await once(stream, 'data'))).toBe('data: 1\n\n');
  stream.close(8);
  await closed;
});

test('stopping closes idle and silent connections', async () => {
  const proxy = await (await sandbox()).open('replay');
  const silent = connectTcp(new URL(proxy.url).port, '127.0.0.1').resume();
  const session = sessionTo(proxy);
  expect((await call(session, { ':path': '/livez' })).text).toBe('ok\n');
  const closed = [silent, session].map((each) => new Promise((resolve) => each.on('close', resolve)));
  await proxy.stop();
  await Promise.all(closed);
});

test('an HTTP/1 request whose first byte comes alone is not taken for HTTP/2', async () => {
  const proxy = await (await sandbox()).open('replay');
  const socket = connectTcp({ port: new URL(proxy.url).port, host: '127.0.0.1', noDelay: true });
  socket.write('P');
  await sleep(20);
  socket.write('OST /livez HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200/);
});
