import { chmodSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, chat, echo, system, user } from '../../support/chat.mjs';
import { CLI, sandbox, startUpstream } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { api, soon, startUi } from './support.mjs';

const prompted = (text) => chat([system(text), user('Hello')]);
const AGENT = `const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: process.argv.at(-1) }] });
await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body, headers: { 'content-type': 'application/json' } });`;

/** Runs a command line in a shell that lacks the sandbox's variables. Without them, calls would reach a decoy. */
async function paste(box, line, env = {}) {
  const decoy = await startUpstream(echo);
  box.write('reprise.config.json', { upstream: { openai: decoy.url } });
  const shim = box.write('bin/reprise', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"`);
  chmodSync(shim, 0o755);
  const PATH = `${path.dirname(shim)}:${box.env.PATH}`;
  // `env` lets `exec` take the variables, so that ending the shell ends Reprise.
  return box.start([`exec env ${line}`], { program: ['sh', '-c'], env: { PATH, REPRISE_UPSTREAM: undefined, ...env } });
}

test('the command to copy under serve records on the same port, from the same upstream', async () => {
  const box = await sandbox(echo);
  const token = madeUp('token');
  const proxy = await box.serve('replay', ['--cassette', 'my tests', '--token', token], {
    env: { REPRISE_DIR: 'tapes' },
  });
  await ask(proxy, chat('Hello'));
  const [{ action, isOutline }] = (await api(proxy, 'misses')).causes[0].remedies;
  expect([isOutline, action.includes(token)]).toEqual([false, false]);
  expect((await proxy.stop()).stderr).toContain(action);

  const again = await paste(box, action, { REPRISE_TOKEN: token });
  await soon(() => expect(again.output.stderr).toContain(`listening on ${proxy.url} in auto mode, cassettes in tapes`));
  await ask(proxy, chat('Hello'));
  expect(box.upstream.seen).toHaveLength(1);
  await soon(() => expect(again.output.stderr).toMatch(/recorded .*\[my tests\]/));
});

test('the command to copy under run is whole, however long', async () => {
  const box = await sandbox(echo);
  box.write('agent.mjs', AGENT);
  const filter = "it's a  $title\nof two lines";
  const command = ['node', 'agent.mjs', 'long/'.repeat(40), '-t', filter];
  const [ui, { stderr }] = await Promise.all([startUi(box), box.reprise(['run', '--mode=replay', '--', ...command])]);
  const [{ action }] = (await api(ui, 'misses')).causes[0].remedies;
  expect(stderr).toContain(action);
  expect((await (await paste(box, action)).done).code).toBe(0);
  expect(box.upstream.seen.map(({ json }) => json.messages[0].content)).toEqual([filter]);
});

test("a proxy's miss is mended by an accept or a recording, and a look-alike is not", async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), prompted('Be brief.'));
  const proxy = await box.open('replay');
  const causes = async () => (await api(proxy, 'misses')).causes;
  await ask(proxy, prompted('Be kind.'));
  await ask(proxy, chat('Hello'), { path: '/c/new/openai/v1/chat/completions' });
  expect(await causes()).toMatchObject([{ isMended: false, isNearestReplayed: false }, { isMended: false }]);

  await soon(async () => expect((await box.reprise(['accept', '1'])).code).toBe(0));
  const recorder = await box.serve('auto', ['--cassette', 'new']);
  await ask(recorder, chat('Hullo'));
  await soon(() => expect(Object.keys(box.files()).join()).toContain('new/'));
  expect(await causes()).toMatchObject([{ isMended: true }, { isMended: false }]);
  await ask(recorder, chat('Hello'));
  await soon(async () => expect(await causes()).toMatchObject([{ isMended: true }, { isMended: true }]));

  await proxy.stop();
  expect(JSON.parse((await box.reprise(['accept', '--json'])).stdout)).toMatchObject([{ number: 2 }]);
});

test('a change that was undone is noted, and a request that is sent too often stays a miss', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), prompted('Be brief.'));
  const proxy = await box.open('replay');
  for (const text of ['Be kind.', 'Be brief.', 'Be brief.']) await ask(proxy, prompted(text));
  expect((await api(proxy, 'misses')).causes).toMatchObject([
    { isMended: false, isNearestReplayed: true },
    { isMended: false, reason: 'used-up' },
  ]);
});

test('kept misses say whose they are, and a damaged file is no proof of none', async () => {
  const box = await sandbox(echo);
  box.write('agent.mjs', AGENT);
  const ui = await startUi(box);
  const misses = () => api(ui, 'misses');
  expect(await misses()).toEqual({ source: 'last-run', causes: [], faults: [] });
  await box.reprise(['run', '--', 'node', 'agent.mjs', 'Hello']);
  await box.reprise(['run', '--mode=replay', '--', 'node', 'agent.mjs', 'Hullo']);
  await box.reprise(['accept', '1']);
  expect(await misses()).toMatchObject({ source: 'last-run', causes: [{ isMended: true }], lastRun: { missed: 1 } });
  await box.reprise(['run', '--', 'node', '-e', '']);
  expect(await misses()).toMatchObject({ source: 'other-run', lastRun: { missed: 0 } });
  box.write('.reprise/misses.json', '{"dir":');
  expect(await misses()).toMatchObject({ causes: [], faults: [expect.stringContaining('misses.json is damaged')] });
  expect((await box.reprise(['accept'])).stderr).toContain('[run_damaged]');
});
