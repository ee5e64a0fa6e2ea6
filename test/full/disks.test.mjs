// Each command runs in a mount namespace of the test's own, where a folder can be small or read-only even for root.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { CLI } from '../support/sandbox.mjs';
import { NOTES_SERVER } from '../transports/mcp/notes-server.mjs';
import { httpClient, notesOverHttp, stdioClient } from '../transports/mcp/raw-client.mjs';
import { dial, responses, socketBox } from '../transports/websocket/support.mjs';

const asking = (base) =>
  `const reply = await fetch(${base} + '/chat/completions', { method: 'POST', body: '${JSON.stringify(chat('Hi'))}' });
  console.log((await reply.json()).choices[0].message.content);`;
const FIXTURE = `import { test } from 'node:test';
  import { useReprise } from '${pathToFileURL(path.join(CLI, '../node-test.js'))}';
  test('asks', async (t) => { await useReprise(t); ${asking('process.env.OPENAI_BASE_URL')} });`;

async function project() {
  const box = await socketBox(responses);
  const notes = notesOverHttp();
  box.upstream.answer = (request, response) => (request.url === '/mcp' ? notes : echo)(request, response);
  box.env.REPRISE_UPSTREAM += `,notes=${box.upstream.url}/mcp`;
  box.write('agent.mjs', asking('process.env.OPENAI_BASE_URL'));
  box.write('agent.test.mjs', FIXTURE);
  const space = spawn('unshare', ['-rm', 'sh', '-c', 'echo; read line'], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void space.kill('SIGKILL'));
  await once(space.stdout, 'data');
  const enter = ['-t', String(space.pid), '-U', '-m', '--preserve-credentials', 'env', '-C', box.cwd];
  const mount = (...args) => execFileSync('nsenter', [...enter, 'mount', ...args]);
  const seen = (name) => `/proc/${space.pid}/root${path.join(box.cwd, name)}`;
  return Object.assign(box, {
    seen,
    /** Without root's right to pass over permissions. */
    node: (args, env) =>
      box.start(args, { env, program: ['nsenter', ...enter, 'setpriv', '--bounding-set=-all', process.execPath] }),
    /** Gives the way to make room. */
    fill(folder) {
      mkdirSync(path.join(box.cwd, folder), { recursive: true });
      mount('-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', folder);
      const ballast = seen(`${folder}/.ballast`);
      writeFileSync(ballast, Buffer.alloc(256 << 10));
      return () => rmSync(ballast);
    },
    freeze(folder) {
      mkdirSync(path.join(box.cwd, folder), { recursive: true });
      mount('--bind', '-o', 'ro', path.join(box.cwd, folder), path.join(box.cwd, folder));
    },
    forbid(folder) {
      mkdirSync(path.join(box.cwd, folder), { recursive: true });
      execFileSync('chmod', ['-R', 'a-w', path.join(box.cwd, folder)]);
      onTestFinished(() => void execFileSync('chmod', ['-R', 'u+rwX', box.cwd]));
    },
  });
}

async function serving(box, mode) {
  const { child, output, done } = box.node([CLI, 'serve', '--port', '0', '--mode', mode]);
  await expect.poll(() => output.stderr, { timeout: 20_000 }).toContain('listening on');
  return { output, url: /listening on (\S+)/.exec(output.stderr)[1], stop: () => child.kill() && done };
}

async function served(box, mode, talk) {
  const server = await serving(box, mode);
  const stdout = await talk(server);
  return { ...(await server.stop()), stdout };
}

function standIn(box, flags, env) {
  const command = [process.execPath, NOTES_SERVER, path.join(box.env.HOME, 'log')];
  return stdioClient(box.node([CLI, 'mcp', 'notes', ...flags, '--', ...command], env));
}
const callEcho = async (client) => (await client.hello()).call('echo', { text: 're: Hi' });

/** Each has one exchange, and gives the exit code with all that was printed and answered. */
const WAYS = {
  run: (box, mode) => box.node([CLI, 'run', '--mode', mode, '--', process.execPath, 'agent.mjs']).done,
  fixture: (box, mode) => box.node(['agent.test.mjs'], { REPRISE_MODE: mode }).done,
  serve: (box, mode) => served(box, mode, async (server) => (await ask(server, chat('Hi'))).said),
  async mcp(box, mode) {
    const client = standIn(box, ['--mode', mode]);
    await callEcho(client);
    return client.close();
  },
};
/** These connections are still open when the proxy stops. */
const CHANNELS = {
  'mcp in a take': (box, { url }) => callEcho(standIn(box, [], { REPRISE_URL: url })),
  'MCP over HTTP': (_, { url }) => callEcho(httpClient(`${url}/mcp/notes`)),
  'a WebSocket': async (_, server) => (await dial(server, '/openai/v1/responses')).turn('Hi'),
};
const CAUSES = {
  fill: /no space left on device.*only in memory.*Make room/,
  freeze: /read-only file system.*only in memory.*Make the folder writable/,
  forbid: /permission denied.*only in memory.*Make the folder writable/,
};
const each = (faults) => test.each(Object.keys(WAYS).flatMap((way) => faults.map((fault) => [way, fault])));

each(Object.keys(CAUSES))('%s answers, and fails with the cause: %s the cassettes', async (way, fault) => {
  const box = await project();
  box[fault]('cassettes');
  const { code, stdout, stderr } = await WAYS[way](box, 'auto');
  expect(stdout).toContain('re: Hi');
  expect(stdout + stderr).toMatch(CAUSES[fault]);
  expect(code).toBe(1);
});

test.each(['fill', 'freeze'])('a channel answers, and fails its take and the run: %s the cassettes', async (fault) => {
  const box = await project();
  box[fault]('cassettes');
  const server = await serving(box, 'auto');
  for (const [cassette, talk] of Object.entries(CHANNELS)) {
    const take = await new ControlClient(server.url).open({ cassette });
    expect(await talk(box, take)).toBe('re: Hi');
    expect(await take.close('passed')).toMatchObject({ ok: false, summary: expect.stringMatching(CAUSES[fault]) });
  }
  expect(await server.stop()).toMatchObject({ code: 1, stderr: expect.stringMatching(CAUSES[fault]) });
});

test('what a full disk refused of open channels is saved at the stop, if there is room by then', async () => {
  const box = await project();
  const makeRoom = box.fill('cassettes');
  async function talkOnAll(server) {
    const talks = Object.values(CHANNELS).map((talk, number) => talk(box, { url: `${server.url}/c/${number}` }));
    expect(await Promise.all(talks)).toEqual(['re: Hi', 're: Hi', 're: Hi']);
  }
  expect(await served(box, 'auto', (server) => talkOnAll(server).then(makeRoom))).toMatchObject({ code: 0 });
  expect(await served(box, 'replay', talkOnAll)).toMatchObject({ code: 0 });
});

each(['freeze', 'forbid'])('%s replays with no complaint: %s the checkout', async (way, fault) => {
  const box = await project();
  expect(await WAYS[way](box, 'auto')).toMatchObject({ code: 0 });
  if (way === 'fixture') await box.reprise(['runs', 'list']);
  for (const folder of ['.reprise', 'cassettes/.journal'])
    rmSync(path.join(box.cwd, folder), { recursive: true, force: true });
  box[fault]('.');
  for (const mode of ['replay', 'auto']) {
    const { code, stdout, stderr } = await WAYS[way](box, mode);
    expect(stdout).toContain('re: Hi');
    expect(stdout + stderr).not.toMatch(/cannot|denied|read-only/i);
    expect(code).toBe(0);
  }
});

test('what a full disk refused is saved once there is room, and the run passes', async () => {
  const box = await project();
  const makeRoom = box.fill('cassettes');
  const server = await serving(box, 'auto');
  await ask(server, chat('Hi'));
  await expect.poll(() => server.output.stderr, { timeout: 20_000 }).toMatch(CAUSES.fill);
  makeRoom();
  await expect.poll(() => server.output.stderr, { timeout: 20_000 }).toContain('have now been saved');
  expect(await server.stop()).toMatchObject({ code: 0 });
  expect(await WAYS.run(box, 'replay')).toMatchObject({ code: 0, stdout: 're: Hi\n' });
  expect(readdirSync(box.seen('cassettes/.journal'))).toEqual(['.gitignore']);
});

test('with room for the journal alone, the run fails, its recording replays, and a later start saves it', async () => {
  const box = await project();
  const makeRoom = box.fill('cassettes/default');
  const kept = expect.stringMatching(/no space left.*1 recording is kept in cassettes\/.journal/);
  expect(await WAYS.run(box, 'auto')).toMatchObject({ code: 1, stderr: kept });
  expect(await WAYS.run(box, 'replay')).toMatchObject({ code: 0, stdout: 're: Hi\n' });
  makeRoom();
  expect(await WAYS.run(box, 'auto')).toMatchObject({ code: 0 });
  expect(box.upstream.seen).toHaveLength(1);
  expect(readdirSync(box.seen('cassettes/default'))).toEqual([expect.stringMatching(/^hi-.*json$/)]);
});

test('a journal folder that cannot be read does not stop a replay', async () => {
  const box = await project();
  await WAYS.run(box, 'auto');
  box.forbid('cassettes');
  chmodSync(path.join(box.dir, '.journal'), 0);
  expect(await WAYS.run(box, 'replay')).toMatchObject({ code: 0, stderr: expect.stringContaining('passed over') });
});

test('a run passes with a warning if its history has no room, and leaves no scrap', async () => {
  const box = await project();
  box.fill('.reprise');
  const warning = expect.stringMatching(/cannot be kept for reprise runs.*no space left/);
  expect(await WAYS.run(box, 'auto')).toMatchObject({ code: 0, stderr: warning });
  expect(readdirSync(box.seen('.reprise/runs'))).toEqual([]);
});

test.each([
  ['fill', 'no space left'],
  ['freeze', 'read-only file system'],
])('a report that cannot be written fails the run, and no empty one is left: %s', async (fault, cause) => {
  const box = await project();
  box[fault]('reports');
  const { done } = box.node([CLI, 'run', '--report', 'reports/run.xml', '--', process.execPath, 'agent.mjs']);
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringMatching(`report reports/run.xml: .*${cause}`) });
  expect(readdirSync(box.seen('reports'))).not.toContain('run.xml');
});
