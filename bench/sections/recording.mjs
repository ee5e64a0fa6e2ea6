import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { HEADERS } from '../client.mjs';
import { median, whole } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { aimock } from '../servers/aimock.mjs';
import { bare } from '../servers/bare.mjs';
import { reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';
import { WORKLOADS } from '../workloads.mjs';

/** A model thinks before its first token, and again before the rest. */
const THINKING_MS = 40;
const agent = new Agent({ keepAlive: true });

/** Sends `upstream.reply` to anyone, and notes how long it held back the first frame. */
async function startUpstream() {
  const upstream = {};
  const server = createServer(async (incoming, response) => {
    await once(incoming.resume(), 'end');
    const start = performance.now();
    const [first, ...rest] = upstream.reply.frames;
    await sleep(THINKING_MS);
    upstream.heldMs = performance.now() - start;
    response.writeHead(200, { 'content-type': upstream.reply.type }).write(first);
    await sleep(THINKING_MS / 8);
    response.end(rest.join(''));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(upstream, { url: `http://127.0.0.1:${server.address().port}` });
}

/** The time to the first byte of the body, less the upstream's thinking. */
async function firstTokenMs(url, upstream, { body, reply }) {
  upstream.reply = reply;
  const bytes = Buffer.from(body);
  const start = performance.now();
  const [response] = await once(request(url, { method: 'POST', headers: HEADERS, agent }).end(bytes), 'response');
  let [ms, text] = [undefined, ''];
  for await (const chunk of response.setEncoding('utf8')) {
    ms ??= performance.now() - start - upstream.heldMs;
    text += chunk;
  }
  if (text !== reply.frames.join('')) throw new BenchError(`${url} did not pass on the reply: ${text.slice(0, 600)}`);
  return ms;
}

async function record({ server, command }, dir, cwd, exchanges) {
  const upstream = await startUpstream();
  await firstTokenMs(upstream.url, upstream, exchanges[0]);
  const running = await ServerProcess.start((port) => command(port, dir, upstream.url), cwd);
  // As long as the quickest agent takes to start.
  await sleep(300);
  const cpuBefore = running.cpuMs();
  const added = [];
  for (const exchange of exchanges) {
    const direct = await firstTokenMs(upstream.url, upstream, exchange);
    added.push((await firstTokenMs(running.url + server.path, upstream, exchange)) - direct);
  }
  // Until the recordings are in their files.
  await sleep(1000);
  const cpuMs = (running.cpuMs() - cpuBefore) / exchanges.length;
  await running.stop();
  return { first: added[0], later: median(added.slice(added.length >> 1)), cpuMs };
}

const WAYS = [
  { server: bare, title: bare.title, command: bare.relay },
  { server: aimock, title: aimock.title, command: aimock.record, hasCpu: true },
  { server: reprise, title: reprise.title, command: reprise.recordOnce, hasCpu: true },
];

export const recording = {
  name: 'recording',
  title: 'Recording: ms added to the first token (in brackets of the first call), and µs of CPU for a request',
  rows: ['stream', 'agent', 'huge', 'conversation'],
  servers: [bare, aimock, reprise],
  async measure(lab, workload, servers) {
    const cwd = lab.folder('laptop', 'shop');
    const exchanges = WORKLOADS[workload].exchanges(cwd).slice(0, 100);
    const [delays, costs] = [{}, {}];
    for (const [index, way] of WAYS.filter(({ server }) => servers.includes(server)).entries()) {
      const { first, later, cpuMs } = await record(way, lab.folder('live', workload, `${index}`), cwd, exchanges);
      delays[way.title] = `${later.toFixed(1)} (${first.toFixed(0)})`;
      if (way.hasCpu) costs[`${way.title}, CPU`] = whole(cpuMs * 1000);
    }
    return { ...delays, ...costs };
  },
};
