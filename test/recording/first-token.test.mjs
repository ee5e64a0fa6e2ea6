// A request that no recording can answer is sent before it is read. Nothing else about it may differ.
import { cpSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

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
  await new Promise((resolve) => setTimeout(resolve, 30));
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
