import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { post } from '../client.mjs';
import { whole } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';

const said = (role, number) => ({ role, content: `${role} ${number}: `.padEnd(300, 'and some more words ') });
const history = (turns) =>
  Array.from({ length: turns * 2 + 1 }, (_, number) => said(number % 2 ? 'assistant' : 'user', number));

const conversation = (count) => ({ count, atOnce: 1, messages: history });
const repeats = (count) => ({ count, atOnce: 1, messages: () => history(0) });
const separate = (count, cassettes) => ({ count, atOnce: 8, cassettes, messages: (number) => [said('user', number)] });
/** REPRISE_BENCH_SCALE=10 makes each row but the conversation ten times as large. */
const SCALE = Number(process.env.REPRISE_BENCH_SCALE ?? 1);
const ROWS = {
  'A conversation of 100 turns': conversation(100),
  'A conversation of 1,000 turns': conversation(1000),
  [`One request ${whole(2000 * SCALE)} times`]: repeats(2000 * SCALE),
  [`${whole(5000 * SCALE)} recordings in one cassette`]: separate(5000 * SCALE, 1),
  [`${whole(5000 * SCALE)} recordings in 1,000 cassettes`]: separate(5000 * SCALE, 1000),
};

/** Never says the same twice, so that recording again has to replace everything. */
async function startUpstream() {
  let count = 0;
  const server = createServer((request, response) =>
    request.resume().on('end', () => {
      const choices = [{ index: 0, message: said('assistant', count++), finish_reason: 'stop' }];
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ choices }));
    }),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

const writtenBy = ({ child }) =>
  process.platform === 'linux'
    ? Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${child.pid}/io`, 'utf8'))[1])
    : 0;
const sizeOf = (dir) =>
  readdirSync(dir, { recursive: true }).reduce(
    (sum, name) => sum + (name.endsWith('.json') ? statSync(path.join(dir, name)).size : 0),
    0,
  );
const mb = (bytes) => (bytes / 2 ** 20).toFixed(1);

async function pass(cwd, upstream, { count, atOnce, cassettes = 1, messages }) {
  const command = (port) => [...reprise.record(port, 'cassettes', upstream), '--mode', 'record'];
  const proxy = await ServerProcess.start(command, cwd);
  const before = proxy.cpuMs();
  let next = 0;
  const client = async () => {
    for (let number = next++; number < count; number = next++) {
      const url = `${proxy.url}/c/test-${number % cassettes}${reprise.path}`;
      const { status, text } = await post(url, JSON.stringify({ model: 'gpt-4o', messages: messages(number) }));
      if (status !== 200) throw new BenchError(`${url} answered ${status}: ${text}`);
      // An agent's pauses are when files get written.
      if (atOnce === 1 && number % (count / 5) === 10) await sleep(550);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, client));
  const [cpu, written, stopping] = [proxy.cpuMs() - before, writtenBy(proxy), performance.now()];
  await proxy.stop();
  if (proxy.child.exitCode) throw new BenchError('Not every recording was saved.');
  return { each: whole((cpu * 1000) / count), written: mb(written), exit: whole(performance.now() - stopping) };
}

export const saving = {
  name: 'saving',
  title: 'Saving: new recordings, and in brackets all of them replaced in record mode',
  rows: Object.keys(ROWS),
  servers: [reprise],
  async measure(lab, row) {
    const [cwd, upstream] = [lab.folder('saving', row), await startUpstream()];
    const first = await pass(cwd, upstream, ROWS[row]);
    const size = sizeOf(path.join(cwd, 'cassettes'));
    const again = await pass(cwd, upstream, ROWS[row]);
    const both = (figure) => `${first[figure]} (${again[figure]})`;
    return {
      'µs of CPU a recording': both('each'),
      'MB written before the exit': both('written'),
      'ms to exit': both('exit'),
      'MB of files': `${mb(size)} (${mb(sizeOf(path.join(cwd, 'cassettes')))})`,
    };
  },
};
