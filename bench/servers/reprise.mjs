import { existsSync } from 'node:fs';
import path from 'node:path';
import { BenchError } from '../setup.mjs';

export const CLI = path.join(import.meta.dirname, '../../dist/cli.js');

const serve = (port, dir) => [process.execPath, CLI, 'serve', '--port', port, '--dir', dir, '--log-level', 'silent'];

const record = (port, dir, upstream, route = 'openai') => [
  ...serve(port, dir),
  ...['--mode', 'auto', '--upstream', `${route}=${upstream}`],
];
const replay = (port, dir) => [...serve(port, dir), '--mode', 'replay'];
/** As a test run uses it. */
const asRun = (command) => [...command.with(2, 'run'), '--', 'sleep', '600'];

export const reprise = {
  name: 'reprise',
  title: 'Reprise',
  path: '/openai/v1/chat/completions',
  followsFolder: true,
  prepare() {
    if (!existsSync(CLI)) throw new BenchError('dist/cli.js is missing. Run npm run build first.');
  },
  record,
  recordOnce: (...given) => asRun(record(...given)),
  scriptOf: (exchanges) => ({ rules: exchanges.map(({ tag, content }) => ({ when: { user: tag }, reply: content })) }),
  perform: (port, file) => [...serve(port, 'cassettes'), '--script', file],
  replay,
  replayOnce: (...given) => asRun(replay(...given)),
};
