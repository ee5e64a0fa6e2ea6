import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { PROJECTS, writeCassettes } from '../projects.mjs';
import { ServerProcess } from '../server-process.mjs';
import { CLI, reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';

const COMMANDS = {
  run: ['run', '--mode', 'replay', '--', process.execPath, '--version'],
  ls: ['ls'],
  show: ['show'],
  check: ['check'],
  diff: ['diff', 'cassettes', 'cassettes'],
  'eval --dry-run': ['eval', '--dry-run'],
  prune: ['prune'],
};

export function timeCommand(words, cwd, { status: expected = 0, stdout = 'ignore' } = {}) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...words], {
    ...{ cwd, env: { PATH: process.env.PATH } },
    stdio: ['ignore', stdout, 'pipe'],
  });
  if (status !== expected) throw new BenchError(`reprise ${words.join(' ')} failed:\n${stderr}`);
  return performance.now() - start;
}

/** From the start of `reprise ui` until the page could show a cassette's conversations. */
async function timeViewer(cwd) {
  const viewer = await ServerProcess.start((port) => [process.execPath, CLI, 'ui', '--port', port], cwd);
  const reply = await fetch(`${viewer.url}/_reprise/api/turns?cassette=test-0`);
  const text = await reply.text();
  const ms = performance.now() - viewer.spawnedAt;
  await viewer.stop();
  if (!reply.ok) throw new BenchError(`The viewer answered ${reply.status}: ${text}`);
  return ms;
}

export const commands = {
  name: 'commands',
  title: 'Each command on a whole project, from spawn to exit: ms on the clock',
  rows: Object.keys(PROJECTS),
  servers: [reprise],
  async measure(lab, row) {
    const cwd = lab.folder('commands');
    writeCassettes(path.join(cwd, 'cassettes'), PROJECTS[row]());
    const best = (words) => Math.min(timeCommand(words, cwd), timeCommand(words, cwd));
    const cells = Object.entries(COMMANDS).map(([name, words]) => [name, best(words)]);
    cells.push(['ui', await timeViewer(cwd)]);
    rmSync(cwd, { recursive: true });
    return Object.fromEntries(cells.map(([name, ms]) => [name, ms.toFixed(0)]));
  },
};
