import { readdirSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodeVersion } from '../../../src/app/hygiene/doctor.ts';
import { echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';

async function doctor(box, args = ['--port', '0']) {
  const { code, stdout } = await box.reprise(['doctor', '--json', ...args]);
  return { code, stdout, ...Object.fromEntries(JSON.parse(stdout).results.map((result) => [result.id, result])) };
}

test.each([
  ['20.9.0', 'error'],
  ['18.20.4', 'error'],
  ['22.11.0', 'error'],
  ['20.20.0', 'ok'],
  ['22.13.0', 'ok'],
  ['100.0.0', 'ok'],
])('Node %s is %s', (version, status) => expect(nodeVersion(version).status).toBe(status));

test('it names the variables that hold keys, prints no key, and changes nothing', async () => {
  const box = await sandbox(echo);
  expect(await doctor(box)).toMatchObject({ code: 0, keys: { status: 'warning' }, cassettes: { status: 'ok' } });
  box.write('.env', `GROQ_API_KEY=${madeUp('groq')}`);
  const { code, stdout } = await box.reprise(['doctor', '--port', '0']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/✓ keys +set for groq \(GROQ_API_KEY\); not for openai/);
  expect(stdout).not.toContain(madeUp('groq'));
  expect([readdirSync(box.cwd), box.upstream.seen]).toEqual([['.env'], []]);
});

test('a port in use and a file in place of the folder are errors', async () => {
  const box = await sandbox(echo);
  box.write('cassettes', 'text');
  expect(await doctor(box, ['--port', new URL(box.upstream.url).port])).toMatchObject({
    code: 1,
    port: { status: 'error', evidence: expect.stringContaining('is in use') },
    cassettes: { status: 'error', evidence: 'cassettes is a file, not a folder' },
  });
});

test.each([
  ['{"mode": "replay",}', 'not valid JSON'],
  ['{"redact": ["("]}', 'redact[0]'],
  ['{"script": "none.yaml"}', 'none.yaml: there is no such file'],
])('the config %s is an error', async (text, words) => {
  const box = await sandbox(echo);
  box.write('reprise.config.json', text);
  expect(await doctor(box)).toMatchObject({ code: 1, config: { evidence: expect.stringContaining(words) } });
});

test('a lock is stale only once nobody touches it', async () => {
  const box = await sandbox(echo);
  const lock = box.write('cassettes/.journal/elsewhere-1-a.lock', '');
  utimesSync(lock, new Date(Date.now() + 60_000), new Date(Date.now() + 60_000));
  expect((await doctor(box)).locks.status).toBe('ok');
  utimesSync(lock, new Date(0), new Date(0));
  expect((await doctor(box)).locks.evidence).toBe('cassettes/.journal/elsewhere-1-a.lock is a stale lock');
});

test('a store that does not answer is an error, and its password is not shown', async () => {
  const box = await sandbox(echo);
  box.upstream.server.on('connection', (socket) => socket.destroy());
  box.write('reprise.config.json', { store: `redis://:pw7x@${new URL(box.upstream.url).host}` });
  const { code, store, stdout } = await doctor(box);
  expect([code, store.status, store.evidence]).toEqual([1, 'error', expect.stringContaining('cannot be used')]);
  expect(stdout).not.toContain('pw7x');
});
