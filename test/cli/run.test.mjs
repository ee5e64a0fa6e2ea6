import { once } from 'node:events';
import { expect, test } from 'vitest';
import { saying, script } from '../support/agent.mjs';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

test('run records a grandchild, replays it in CI, and keeps stdout for the command', async () => {
  const box = await sandbox(echo);
  const [node, ...words] = saying('Hi');
  const parent = `require('child_process').spawnSync(process.execPath, ${JSON.stringify(words)}, { stdio: 'inherit' })`;
  const first = await box.reprise(['run', '--', node, '-e', parent]);
  expect(JSON.parse(first.stdout).choices[0].message.content).toBe('re: Hi');
  expect(first.stderr).toMatch(
    /recorded +POST \/openai\/v1\/chat\/completions 200.*\n\n✓ reprise: 0 replayed, 1 recorded/,
  );
  const second = await box.reprise(['run', node, '-e', parent], { env: { CI: 'true' } });
  expect(second).toMatchObject({ code: 0, stdout: first.stdout });
  expect(second.stderr).toMatch(/1 replayed, 0 recorded, 0 missed. Saved 18 tokens and \d/);
  expect(box.upstream.seen).toHaveLength(1);
});

test('a swallowed miss fails even a silent run, whose advice repeats the flags', async () => {
  const box = await sandbox(echo);
  box.write('agent.mjs', saying('Hi').at(-1));
  const flags = ['--mode', 'replay', '--cassette', 'my test', '--routes=openai', '--log-level', 'silent'];
  const { code, stderr } = await box.reprise(['run', ...flags, '--', 'node', 'agent.mjs']);
  expect(code).toBe(1);
  expect(stderr).toContain(
    "reprise run --mode auto --cassette 'my test' --routes=openai --log-level silent -- node agent.mjs",
  );
});

test.each([
  ["the command's own code, over a miss", script("await say('Hi'); process.exit(7)"), 7, '1 missed'],
  ['0 and a warning when nothing came', script(''), 0, 'NO REQUEST REACHED REPRISE'],
  ['1 for a bad cassette in a URL', script("await say('Hi', {}, process.env.REPRISE_URL + '/c/%2F/v1')"), 1, '✗ "/"'],
  ['143 for a killed command', script("process.kill(process.pid, 'SIGTERM')"), 143, ''],
  ['127 for a missing command', ['no-such-command'], 127, 'no such command. [command_failed]'],
  ['127 for a quoted command line', ['npm test'], 127, "sh -c '…'"],
  ['127 for an empty command', [''], 127, 'no such command'],
  ['126 for a file that cannot run', ['./plain'], 126, 'not executable'],
])('run exits with %s', async (_, command, code, message) => {
  const box = await sandbox(echo);
  box.write('plain', '');
  const result = await box.reprise(['run', '--mode', 'replay', '--', ...command]);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
});

test('a run whose call got no recording is not ticked', async () => {
  const box = await sandbox((_, response) => response.writeHead(429).end('{}'));
  const { code, stderr } = await box.reprise(['run', '--', ...saying('Hi')]);
  expect(code).toBe(0);
  expect(stderr).toContain('\n! reprise: 0 replayed, 0 recorded');
});

test.each([
  [['record', '--cassette', 'a', '--', 'npm', 'test'], 2, 'Use: reprise run --mode record -- COMMAND'],
  [['replay'], 2, 'Use: reprise run --mode replay -- COMMAND'],
  [['accept'], 0, 'no run has left a miss'],
  [['eval', '--dry-run'], 2, 'There is no recorded answer of a model in all cassettes'],
  [['check', '--help'], 0, 'warn of recordings that are older'],
])('in an empty folder, %j says what to do', async (words, code, message) => {
  const result = await (await sandbox(echo)).reprise(words);
  expect(result.code).toBe(code);
  expect(result.stdout + result.stderr).toContain(message);
});

test.each(['SIGINT', 'SIGTERM'])('%s reaches the command, and a hanging call does not hold run up', async (signal) => {
  const box = await sandbox(echo);
  const hangs = new Promise((resolve) => {
    box.upstream.answer = (request, response) => (request.json.hangs ? resolve() : echo(request, response));
  });
  const agent = `process.on('${signal}', () => process.exit(5)); await say('Hi'); await say('Wait', { hangs: true })`;
  const { child, done } = box.start(['run', '--', ...script(agent)]);
  await hangs;
  child.kill(signal);
  expect((await done).code).toBe(5);
  expect(Object.keys(box.files())).toHaveLength(1);
});

test('stdin and arguments reach the command as they are', async () => {
  const box = await sandbox(echo);
  const agent = script("console.log(process.argv.slice(1).join('|')); process.stdin.pipe(process.stdout)");
  const { child, done } = box.start(['run', '--', ...agent, '--', '--mode', '$HOME *', '--help']);
  child.stdin.end('typed');
  await once(child, 'exit');
  expect((await done).stdout).toBe('--mode|$HOME *|--help\ntyped');
});

test('with --log-format json, all of stderr is JSON lines', async () => {
  const box = await sandbox(echo);
  const { stderr } = await box.reprise(['run', '--log-format', 'json', '--', ...saying('Hi')]);
  expect(stderr.trim().split('\n').map(JSON.parse)).toMatchObject([
    { outcome: 'recorded', route: 'openai', status: 200 },
    { ok: true, counts: { recorded: 1 } },
  ]);
});

test('serve logs a line for each exchange, and exits 1 only after a miss', async () => {
  const box = await sandbox(echo);
  const recording = await box.serve('auto');
  await ask(recording, chat('Hi'), { path: '/c/a%0A%1B[2J/openai/v1/chat/completions?q=%0Ab' });
  const { code, stdout, stderr } = await recording.stop('SIGINT');
  expect([code, stdout]).toEqual([0, '']);
  expect(stderr).toMatch(/^reprise {2}recorded .*q=\\nb 200 .*\[a\\n\\u001b\[2J\]$/m);
  const replaying = await box.serve('replay');
  await ask(replaying, chat('Other'));
  expect(await replaying.stop()).toMatchObject({ code: 1, stderr: expect.stringContaining('1 missed') });
});

test('a port in use is named', async () => {
  const box = await sandbox(echo);
  const result = await box.reprise(['serve', '--port', new URL(box.upstream.url).port]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/port is in use.*\[listen_failed\]\n$/) });
});
