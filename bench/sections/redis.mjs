import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ControlClient } from '../../dist/client.js';
import { askAll } from '../client.mjs';
import { whole } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';

const answerTo = (question) => `The answer to "${question}" is yes.`;

/** With `isOne`, each request carries those before it. */
function exchangesOf(count, isOne) {
  const history = [];
  return Array.from({ length: count }, (_, number) => {
    const question = { role: 'user', content: `Is part ${number} in stock?` };
    const content = answerTo(question.content);
    const body = JSON.stringify({ model: 'gpt-5', messages: [...history, question] });
    if (isOne) history.push(question, { role: 'assistant', content });
    return { body, content };
  });
}

const ROWS = {
  '100 conversations': () => exchangesOf(100),
  '1,000 conversations': () => exchangesOf(1000),
  '100 turns': () => exchangesOf(100, true),
  '1,000 turns': () => exchangesOf(1000, true),
};

async function startUpstream() {
  const server = createServer(async (request, response) => {
    const message = { role: 'assistant', content: answerTo((await json(request)).messages.at(-1).content) };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify({ object: 'chat.completion', choices: [{ index: 0, message, finish_reason: 'stop' }] }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** One take on new processes, which get the requests in turn. Gives the µs of a request, with its share of the close. */
async function pass(commandFor, cwd, replicas, exchanges) {
  const proxies = await Promise.all(Array.from({ length: replicas }, () => ServerProcess.start(commandFor, cwd)));
  const take = await new ControlClient(proxies[0].url).open({ cassette: `on ${replicas}` });
  const start = performance.now();
  for (const [number, exchange] of exchanges.entries())
    await askAll(`${proxies[number % replicas].url}/t/${take.id}${reprise.path}`, [exchange]);
  await take.close('passed');
  const ms = performance.now() - start;
  await Promise.all(proxies.map((proxy) => proxy.stop()));
  return whole((ms * 1000) / exchanges.length);
}

export const redis = {
  name: 'redis',
  title: 'One take after a cold start, on the clock: µs a request replayed, and in brackets recorded',
  rows: Object.keys(ROWS),
  needs: ['redis-server'],
  servers: [reprise],
  async measure(lab, row) {
    const [exchanges, cwd, upstream] = [ROWS[row](), lab.folder('redis', row), await startUpstream()];
    const url = `http://127.0.0.1:${upstream.address().port}`;
    const server = await ServerProcess.start((port) => ['redis-server', '--port', port, '--bind', '127.0.0.1'], cwd);
    const store = ['--store', server.url.replace('http', 'redis')];
    const cell = async (flags, replicas) => {
      const recorded = await pass((port) => [...reprise.record(port, 'c', url), ...flags], cwd, replicas, exchanges);
      return `${await pass((port) => [...reprise.replay(port, 'c'), ...flags], cwd, replicas, exchanges)} (${recorded})`;
    };
    const cells = {
      Files: await cell([], 1),
      Redis: await cell(store, 1),
      'Redis, two replicas': await cell(store, 2),
    };
    await server.stop();
    upstream.close();
    return cells;
  },
};
