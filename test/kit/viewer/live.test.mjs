import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Traffic } from '../../../src/kit/viewer/server/traffic.ts';
import { ask, chat, echo, system, user } from '../../support/chat.mjs';
import { rawRequest } from '../../support/raw-client.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { api, startUi } from './support.mjs';

test('traffic is watched only once a viewer is open, and is streamed without its secrets', async () => {
  const proxy = await (await sandbox(echo)).open('auto');
  await ask(proxy, chat('Unseen'));
  expect(proxy.run.isWatched).toBe(false);
  expect(await api(proxy, 'info')).toMatchObject({ isLive: true, mode: 'auto' });
  await ask(proxy, chat('Before'));
  const leavesAt = (text) => text.includes('"preview":"re: Say');
  const stream = rawRequest(`${proxy.url}/_reprise/api/events`, { method: 'GET', leavesAt });
  const key = madeUp('key');
  await ask(proxy, chat(`Say ${key}`), { headers: { authorization: `Bearer ${key}` } });
  const rows = [...(await stream).text.matchAll(/(?<=\n\n)data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  expect(rows).toMatchObject([
    { number: 1, outcome: 'recorded', preview: 're: Before', tokens: { input: 11, output: 7 } },
    { number: 2, preview: expect.stringMatching(/^re: Say REDACTED__/) },
  ]);
  expect(await api(proxy, 'traffic')).toEqual(rows);
  const detail = await api(proxy, 'exchange', { number: 2 });
  expect(detail.turn.sent[0].text).toMatch(/^Say REDACTED__/);
  expect(JSON.stringify(detail)).not.toContain(key);
  await expect(api(proxy, 'exchange', { number: 9 })).rejects.toThrow('404');
});

test('nothing is queued for a reader that is behind, and watching ends when the last one has gone', async () => {
  const proxy = await (await sandbox(echo)).open('replay');
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => vi.useRealTimers());
  const traffic = new Traffic(proxy.run);
  const written = [];
  const reader = Object.assign(new EventEmitter(), { writeHead: () => reader, write: (text) => written.push(text) });
  traffic.wake();
  traffic.stream(reader);
  reader.writableNeedDrain = true;
  const take = proxy.run.open({ cassette: 'busy', mode: 'replay' });
  const note = (text) => {
    const request = { method: 'POST', route: 'x', path: '/', query: '', headers: {}, form: 'json', body: { text } };
    take.note({ outcome: 'missed', request, status: 400, startedAt: 0, ms: 0 });
  };
  for (let n = 0; n < 1000; n++) note('small');
  vi.advanceTimersByTime(100_000);
  expect(written).toHaveLength(1);
  reader.writableNeedDrain = false;
  vi.advanceTimersByTime(30_000);
  expect([written.length, written[1]]).toEqual([202, expect.stringContaining('"number":801')]);

  for (let n = 0; n < 5; n++) note('x'.repeat(12 << 20));
  vi.advanceTimersByTime(1000);
  expect(JSON.parse(traffic.endpoints.traffic().body)).toHaveLength(2);
  reader.emit('close');
  vi.advanceTimersByTime(121_000);
  expect(proxy.run.isWatched).toBe(false);
});

test("a proxy's misses lead to their nearest recording", async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat([system('Be brief.'), user('Hello')]));
  const proxy = await box.open('replay');
  await ask(proxy, chat([system('Be kind.'), user('Hello')]));
  const { source, causes } = await api(proxy, 'misses');
  expect([source, causes]).toMatchObject(['proxy', [{ reason: 'changed', changes: [{ present: 'Be kind.' }] }]]);
  expect(causes[0].remedies.at(-1).action).toBe(`reprise accept ${causes[0].id}`);
  expect((await api(proxy, 'raw', causes[0].nearest)).request.body.messages[0].content).toBe('Be brief.');
});

test("reprise ui shows the last run's misses as the terminal did, and the runs", async () => {
  const box = await sandbox(echo);
  box.write(
    'agent.mjs',
    `const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: process.argv[2] }] });
await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body, headers: { 'content-type': 'application/json', authorization: 'Bearer k' } });`,
  );
  const ui = await startUi(box);
  expect(await api(ui, 'runs')).toEqual({ runs: [], faults: [] });
  await box.reprise(['run', '--mode', 'auto', '--', 'node', 'agent.mjs', 'Hello']);
  const { stderr } = await box.reprise(['run', '--mode', 'replay', '--', 'node', 'agent.mjs', 'Hullo']);
  const { source, causes } = await api(ui, 'misses');
  expect([source, causes[0].nearest.cassette]).toEqual(['last-run', 'default']);
  expect(causes[0].remedies[0].action).toMatch(/ reprise run --mode auto -- node agent.mjs Hullo$/);
  expect(stderr).toContain(causes[0].text);
  const { runs } = await api(ui, 'runs');
  expect(runs).toMatchObject([{ status: 'failed', missed: 1 }, { command: 'node agent.mjs Hello' }]);
  expect(await api(ui, 'run', { id: runs[0].id })).toMatchObject({ results: [{ verdict: 'failed', causes: [1] }] });
  expect(await api(ui, 'trend')).toEqual({ points: runs.toReversed(), flapping: [] });

  await box.reprise(['run', '--mode', 'replay', '--', 'node', 'agent.mjs', 'Hullo', '--password', 'plain-words']);
  expect((await api(ui, 'misses')).causes[0].remedies[0].action).toMatch(/--password '…'$/);
});
