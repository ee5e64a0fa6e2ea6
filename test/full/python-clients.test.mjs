import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { CLI, sandbox } from '../support/sandbox.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const PYTHON = here('../../.venv/bin/python');
const KEY = 'a-made-up-key-for-recording';
/** A network with nothing but loopback, and processes that end with it. */
const ISOLATED = [
  ...['--map-root-user', '--net', '--pid', '--kill-child'],
  ...['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', 'sh'],
];

beforeAll(() => {
  const advice = 'run: python3 -m venv .venv && .venv/bin/pip install -r test/full/requirements.txt';
  expect(existsSync(PYTHON), advice).toBe(true);
});

/** Runs the agent under `reprise run`. Only a recording has a key, and a model at the sandbox's upstream address. */
async function runAgent(box, mode, args) {
  const isLive = mode !== 'replay';
  const model = isLive ? [process.execPath, here('python/model.mjs'), new URL(box.upstream.url).port] : [];
  const command = [process.execPath, CLI, 'run', '--mode', mode, '--', PYTHON, here('python/agent.py'), ...args];
  const env = { ...box.env, ...(isLive && { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY }) };
  const child = spawn('unshare', [...ISOLATED, ...model, ...command], {
    cwd: box.cwd,
    env,
    timeout: 50_000,
    killSignal: 'SIGKILL',
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

const CLIENTS = ['openai', 'anthropic', 'pydantic-ai/openai', 'pydantic-ai/anthropic'];

test.each(CLIENTS.flatMap((client) => ['whole', 'stream'].map((delivery) => [client, delivery])))(
  '%s (%s) records a tool call, and replays it in another folder with no key',
  async (...args) => {
    const [laptop, ci] = [await sandbox(), await sandbox()];
    for (const [box, mode, summary] of [
      [laptop, 'auto', '0 replayed, 2 recorded, 0 missed'],
      [ci, 'replay', '2 replayed, 0 recorded, 0 missed'],
    ]) {
      if (box === ci) cpSync(laptop.dir, ci.dir, { recursive: true });
      box.write('note.txt', 'Buy tea.');
      const { code, stdout, stderr } = await runAgent(box, mode, args);
      expect(stderr).toContain(summary);
      expect(stdout).toBe(`read ${path.join(box.cwd, 'note.txt')}\nIt says: Buy tea.\n`);
      expect(code).toBe(0);
    }
    expect(JSON.stringify(laptop.files())).not.toContain(KEY);
  },
);

test.each(CLIENTS)('%s raises a miss with its reason, and does not retry', async (client) => {
  const { code, stderr } = await runAgent(await sandbox(), 'replay', [client, 'whole', 'Anything new?']);
  expect(stderr).toMatch(/Error: .*Reprise: cassette "default" has no recording/);
  expect(stderr).toContain('0 replayed, 0 recorded, 1 missed');
  expect(code).toBe(1);
});
