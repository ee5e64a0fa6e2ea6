import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { ask, CHAT, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

test.for(['auto', 'record', 'passthrough'])('in %s, a body past the depth limit is never sent', async (mode) => {
  const box = await sandbox(echo);
  const proxy = await box.open(mode, { maxDepth: 8 });
  const deep = await ask(proxy, chat('Deep', { extra: JSON.parse(`${'['.repeat(8)}${']'.repeat(8)}`) }));
  expect(deep.headers['x-reprise-error']).toBe('body_too_deep');
  expect((await ask(proxy, chat('Flat', { extra: JSON.parse(`${'['.repeat(7)}${']'.repeat(7)}`) }))).status).toBe(200);
  expect(box.upstream.seen.map(({ json }) => json.messages[0].content)).toEqual(['Flat']);
});

test('a new cassette counts each live call once against --max-live', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { maxLive: 2 });
  const outcomes = [];
  for (const text of ['A', 'B', 'C']) outcomes.push((await ask(proxy, chat(text))).outcome);
  expect(outcomes).toEqual(['recorded', 'recorded', 'failed']);
  expect(box.upstream.seen).toHaveLength(2);
});

test('a take that began with no cassette replays a file that turns up, and sends nothing for it', async () => {
  const other = await sandbox(echo);
  const recorder = await other.open('auto');
  await ask(recorder, chat('Old'));
  await recorder.stop();

  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  expect((await ask(proxy, chat('New'))).outcome).toBe('recorded');
  cpSync(path.join(other.dir, 'default'), path.join(box.dir, 'default'), { recursive: true });
  await sleep(30);
  expect((await ask(proxy, chat('Old'))).outcome).toBe('replayed');
  expect(box.upstream.seen).toHaveLength(1);
});

test('under a bare serve, what has just been recorded is replayed and not sent again', async () => {
  const box = await sandbox(echo);
  const server = await box.serve('auto');
  expect((await ask(server, chat('Hi'))).outcome).toBe('recorded');
  expect((await ask(server, chat('Hi'))).outcome).toBe('replayed');
  await server.stop();
  expect(box.upstream.seen).toHaveLength(1);
});

test('in record, a damaged file refuses its request and stays as it is', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Hi'));
  await box.open('replay');
  const [name] = Object.keys(box.files());
  writeFileSync(path.join(box.dir, name), '{"format": 1, "exch');
  const proxy = await box.open('record');
  expect((await ask(proxy, chat('Hi'))).text).toContain(path.basename(name));
  expect(await proxy.stop()).toMatchObject({ ok: false });
  expect(box.files()).toEqual({ [name]: '{"format": 1, "exch' });
});

test('a cassette that cannot be listed refuses its request, and the proxy goes on', async () => {
  const box = await sandbox(echo);
  mkdirSync(box.dir);
  symlinkSync('loop', path.join(box.dir, 'loop'), 'junction');
  const proxy = await box.open('auto');
  expect((await ask(proxy, chat('Hi'), { path: '/c/loop/openai/v1/chat/completions' })).outcome).toBe('failed');
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('recorded');
});

test('a refusal by --max-live hides the key that its request brought', async () => {
  const box = await sandbox(echo);
  const server = await box.serve('auto', ['--max-live', '0']);
  const key = 'a-key-of-no-known-shape';
  await ask(server, chat('Hi'), { path: `/openai/v1/keys/${key}`, headers: { authorization: `Bearer ${key}` } });
  expect((await server.stop()).stderr).toContain('/openai/v1/keys/REDACTED__');
});

test('a call that is cancelled at once leaves no upstream stream open', async () => {
  let open = 0;
  const box = await sandbox((_, response) => {
    open++;
    response
      .on('close', () => open--)
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write('data: 1\n\n');
  });
  const server = await box.serve('passthrough');
  const session = connect(server.url);
  await once(session, 'remoteSettings');
  // While it is stopped, the request and its cancelling pile up, and are then read together.
  server.child.kill('SIGSTOP');
  const call = session
    .request({ ':method': 'POST', ':path': CHAT })
    .on('error', () => {})
    .end(JSON.stringify(chat('Hi')));
  await sleep(20);
  call.close(8);
  await sleep(20);
  server.child.kill('SIGCONT');
  await sleep(500);
  await vi.waitFor(() => expect(open).toBe(0));
  session.destroy();
});
