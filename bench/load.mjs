import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { askAll, HEADERS } from './client.mjs';
import { BenchError } from './setup.mjs';
import { FRESH_ID } from './workloads.mjs';

const SCRIPT = path.join(import.meta.dirname, 'load.lua');
let runs = 0;

/**
 * Reads and checks the answer to each exchange once. Gives a function that puts the server under load for some
 * seconds, holds every answer against the checked one, and returns how many there were.
 */
export async function prepareLoad(url, exchanges, folder) {
  const answers = await askAll(url, exchanges);
  const plan = path.join(folder, 'plan.tsv');
  const rows = exchanges.map(({ tag, body }, index) =>
    [tag, Buffer.byteLength(answers[index]), ...body.split(FRESH_ID)].join('\t'),
  );
  writeFileSync(plan, `${rows.join('\n')}\n`);
  const headers = Object.entries(HEADERS).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
  return async (seconds) => {
    const args = [
      '-t1',
      '-c8',
      `-d${seconds}s`,
      '--timeout',
      '30s',
      '-s',
      SCRIPT,
      ...headers,
      url,
      '--',
      plan,
      `${++runs}`,
    ];
    const { stdout } = await promisify(execFile)('wrk', args);
    const [, right, wrong, example] = /^right (\d+) wrong (\d+) (.*)/ms.exec(stdout) ?? [];
    if (!Number(right) || Number(wrong))
      throw new BenchError(`${url} failed under load: ${wrong ? example : ''}\n${stdout}`);
    return Number(right);
  };
}
