import { closeSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PROJECTS, writeCassettes } from '../projects.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';
import { times } from '../workloads.mjs';
import { timeCommand } from './commands.mjs';

const SIZES = { '1,000 recordings': 1000, '10,000 recordings': 10_000 };
const RUNS = 100;
const RECORDINGS_OF_A_TEST = 20;

/** Misses once, with a system prompt that `accept` then carries into every recording. */
function missOnce({ request }, cwd) {
  const [system, question] = request.body.messages;
  const body = { ...request.body, messages: [{ ...system, content: `${system.content} Be brief.` }, question] };
  const code = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: process.argv[1] })`;
  const command = [process.execPath, '--eval', code, JSON.stringify(body)];
  timeCommand(['run', '--mode', 'replay', '--', ...command], cwd, { status: 1 });
}

/** Replaces the one run in `cwd` with a full history. Its last run has swapped every other recording. */
function writeHistory(keys, cwd) {
  const folder = path.join(cwd, '.reprise/runs');
  const file = path.join(folder, readdirSync(folder)[0]);
  const model = JSON.parse(readFileSync(file, 'utf8'));
  rmSync(file);
  for (let number = 0; number < RUNS; number++) {
    const takes = times(keys.length / RECORDINGS_OF_A_TEST, (test) => ({
      ...model.takes[0],
      ...{ test: { file: 'shop.test.js', title: `test ${test}` }, result: 'passed', ok: true, causes: [] },
      used: keys
        .slice(test * RECORDINGS_OF_A_TEST, (test + 1) * RECORDINGS_OF_A_TEST)
        .filter((_, place) => place % 2 === Number(number === RUNS - 1)),
    }));
    const id = `${model.id.slice(0, -6)}${100_000 + number}`;
    const run = { ...model, id, status: 'passed', command: ['npm', 'test'], ms: model.ms + number, causes: [], takes };
    writeFileSync(path.join(folder, `${id}.json`), JSON.stringify(run));
  }
}

export const upkeep = {
  name: 'upkeep',
  title: 'Moving, mending and pruning one cassette, from spawn to exit: ms on the clock',
  rows: Object.keys(SIZES),
  needs: ['redis-server'],
  servers: [reprise],
  async measure(lab, row) {
    const cwd = lab.folder('upkeep');
    const files = PROJECTS['10,000 recordings']()
      .slice(0, SIZES[row])
      .map(([, exchanges]) => ['default', exchanges]);
    writeCassettes(path.join(cwd, 'cassettes'), files);
    const redis = await ServerProcess.start((port) => ['redis-server', '--port', port, '--bind', '127.0.0.1'], cwd);
    const store = ['--store', redis.url.replace('http', 'redis')];
    const time = (...words) => timeCommand(words, cwd);
    const har = openSync(path.join(cwd, 'all.har'), 'w');
    const cells = {
      export: timeCommand(['export'], cwd, { stdout: har }),
      import: time('import', 'all.har', '--dir', 'imported'),
      push: time('push', ...store),
      pull: time('pull', ...store, '--dir', 'pulled'),
    };
    closeSync(har);
    await redis.stop();
    missOnce(files[0][1][0], cwd);
    cells.accept = time('accept', '1');
    writeHistory(
      files.map(([, [{ id }]], number) => `default/chat-${number}.json#${id}`),
      cwd,
    );
    for (const name of ['runs flaky', 'runs export', 'prune']) cells[name] = time(...name.split(' '));
    rmSync(cwd, { recursive: true });
    return Object.fromEntries(Object.entries(cells).map(([name, ms]) => [name, ms.toFixed(0)]));
  },
};
