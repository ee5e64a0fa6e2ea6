import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/sandbox.mjs';
import { everythingIn, madeUp } from '../../support/secrets.mjs';
import { notesBox, stdioClient } from './raw-client.mjs';

function isRunning(pid) {
  // A container may have nobody to reap an orphan.
  if (existsSync('/proc/self/stat'))
    return existsSync(`/proc/${pid}/stat`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
const expectNoneLeft = (box) => expect.poll(() => box.pids().filter(isRunning), { timeout: 10_000 }).toEqual([]);

async function expectReplays(box) {
  const client = await box.stdio(['--mode', 'replay']).hello();
  expect(await client.call('echo', { text: 'kept' })).toBe('kept');
  expect((await client.close()).code).toBe(0);
}

test('replay never starts the command, and a miss is an error at once and in the exit code', async () => {
  const box = await notesBox();
  const token = madeUp('notes');
  const recording = await box.stdio([], { env: { NOTES_TOKEN: token } }).hello();
  expect(await recording.call('whoami')).toBe(`token ${token}`);
  expect(await recording.close()).toMatchObject({ code: 0, stderr: expect.stringContaining('4 recorded') });
  expect(everythingIn(box.dir)).not.toContain(token);
  const client = await box.stdio([], { env: { CI: 'true' }, idOf: String }).hello();
  expect(await client.call('whoami')).toBe('token REDACTED__NOTES_TOKEN__');
  expect(await client.call('total')).toMatch(
    /^! Reprise: cassette "default" has no recording for MCP notes tools\/call total/,
  );
  expect((await client.close()).code).toBe(1);
  expect(box.pids()).toHaveLength(1);
});

test('a client that pipes its requests in and closes gets every response', async () => {
  const box = await notesBox();
  for (const [mode, text] of [
    ['record', 'a'],
    ['auto', 'b'],
    ['replay', 'b'],
  ]) {
    const client = box.stdio(['--mode', mode]);
    client.request('initialize', { protocolVersion: '2024-11-05' });
    const results = [client.call('echo', { text }), client.call('slow', {}, { progressToken: 1 })];
    expect((await client.close()).code).toBe(0);
    expect(await Promise.all(results)).toEqual([text, 'slept 30']);
  }
});

test('secrets among the options of the command are not stored', async () => {
  const box = await notesBox();
  const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => madeUp(name));
  const quirks = ['--api-key', a, `--token=${b}`, '-e', `DB_PASSWORD=${c}`, '--header', `Authorization: Bearer ${d}`];
  const client = await box.stdio([], { quirks: [...quirks, '--no-auth', 'an-ordinary-word'] }).hello();
  expect(await client.call('started')).toContain(a);
  await client.close();
  for (const secret of [a, b, c, d]) expect(everythingIn(box.dir)).not.toContain(secret);
  expect(everythingIn(box.dir)).toContain('an-ordinary-word');
});

test('results name the temp folders that the server would be started with now', async () => {
  const box = await notesBox();
  const files = [];
  for (const mode of ['record', 'replay', 'record']) {
    const proxy = await box.open(mode);
    const [cwd, given] = [tempFolder(), tempFolder()];
    const client = await box.stdio([], { cwd, quirks: [`--data=${given}`], env: { PATH: proxy.env.PATH } }).hello();
    expect(await client.call('started')).toBe(`${cwd} --data=${given}`);
    await proxy.stop();
    await client.done;
    files.push(box.files());
  }
  expect(files[2]).toEqual(files[0]);
});

test('a server that auto starts late has the roots before the call, and the client is asked once', async () => {
  const box = await notesBox();
  for (const [mode, tool, result] of [
    ['record', 'echo', 'hi'],
    ['auto', 'roots', 'accept'],
  ]) {
    const client = await box.stdio(['--mode', mode], { env: { ASKS_ROOTS: '1' } }).hello();
    const asks = () => client.heard.filter(({ method }) => method === 'roots/list');
    await expect.poll(asks).toHaveLength(1);
    expect(await client.call(tool, { text: 'hi' })).toBe(result);
    await client.close();
    expect(asks()).toHaveLength(1);
  }
});

test('a server that refuses the repeated handshake gets no call', async () => {
  const box = await notesBox();
  await (await box.stdio([]).hello()).close();
  const client = await box.stdio([], { env: { REFUSES: '1' } }).hello();
  expect(await client.call('echo')).toContain('refused the handshake: Too old');
  await client.done;
  expect(box.asked()).not.toContain('echo');
});

test('a long message arrives whole, even if the client has closed its end', async () => {
  const box = await notesBox();
  const text = 'é long '.repeat(100_000);
  for (const mode of ['record', 'replay']) {
    const client = box.stdio(['--mode', mode]);
    const result = client.call('echo', { text });
    await client.close();
    expect((await result) === text).toBe(true);
  }
});

test('junk on stdout goes to stderr as text', async () => {
  const box = await notesBox();
  const client = await box.stdio([], { quirks: ['junk'] }).hello();
  await client.call('echo', { text: 'kept' });
  const { stderr } = await client.close();
  expect(stderr).toContain('Listening… \\u001b[31m');
  expect(stderr).toContain('sent what is not JSON-RPC: { not: json }');
  await expectReplays(box);
});

test('a crash ends the open call and the stand-in, and loses no completed call', async () => {
  const box = await notesBox();
  const client = await box.stdio([]).hello();
  await client.call('echo', { text: 'kept' });
  expect(await client.call('crash')).toBe('! Reprise: The MCP server exited with code 3.');
  expect(await client.done).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('went live and got no recording'),
  });
  await expectReplays(box);
});

test('a command that does not exist is named', async () => {
  const box = await notesBox();
  const client = stdioClient(box.start(['mcp', 'notes', '--', 'no-such-server']));
  expect((await client.request('initialize', {})).error.message).toContain('there is no command "no-such-server"');
  expect((await client.done).code).toBe(127);
});

test.for(['end of input', 'SIGTERM', 'SIGKILL'])(
  'a server that hangs is gone after %s, with all it started',
  async (how) => {
    const box = await notesBox();
    const client = await box.stdio([], { quirks: ['stubborn'] }).hello();
    await client.call('echo', { text: 'kept' });
    if (how !== 'SIGKILL') client.call('hang');
    if (how.startsWith('SIG')) client.child.kill(how);
    else client.child.stdin.end();
    await client.done;
    expect(box.pids()).toHaveLength(2);
    await expectNoneLeft(box);
    await expectReplays(box);
  },
);

test('with only PATH it joins the take, whatever its own options say', async () => {
  const box = await notesBox();
  const token = madeUp('notes');
  const joined = (proxy, flags) => box.stdio(flags, { env: { PATH: proxy.env.PATH, NOTES_TOKEN: token } }).hello();
  const recording = await box.open('record', { cassette: 'outer' });
  const first = await joined(recording, []);
  await first.call('whoami');
  await first.close();
  const proxy = await box.open('replay', { cassette: 'outer' });
  const client = await joined(proxy, ['--mode', 'record']);
  expect(await client.call('whoami')).toMatch(/^token REDACTED__/);
  expect(await client.call('total')).toContain('cassette "outer" has no recording');
  expect((await proxy.stop()).ok).toBe(false);
  await client.done;
  expect(everythingIn(box.dir)).not.toContain(token);

  const late = await box.stdio([], { env: { PATH: proxy.env.PATH } }).done;
  expect(late).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot join its take') });
  expect(box.pids()).toHaveLength(1);
});

test('when its take ends, the stand-in ends its server', async () => {
  const box = await notesBox();
  const proxy = await box.open('record');
  const client = await box.stdio([], { env: { PATH: proxy.env.PATH }, quirks: ['stubborn'] }).hello();
  await client.call('echo', { text: 'kept' });
  await proxy.stop();
  await client.done;
  await expectNoneLeft(box);
  await expectReplays(box);
});
