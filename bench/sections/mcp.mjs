import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { interleave, whole } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';

const near = (file) => fileURLToPath(new URL(file, import.meta.url));
const [CLI, ECHO] = [near('../../dist/cli.js'), near('../servers/mcp-echo.mjs')];
const ROWS = {
  '20 calls': { calls: 20, length: 100 },
  '2,000 calls': { calls: 2000, length: 100 },
  '200 calls of 100 KB': { calls: 200, length: 100_000 },
};

/** One connection, one call after the other. Gives the ms to the end of the handshake, and the µs of each call. */
async function session(args, cwd, { calls, length }, env) {
  const start = performance.now();
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const ask = async (id, method, params) => {
    send({ id, method, params });
    return JSON.parse((await lines.next()).value).result;
  };
  await ask(0, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  send({ method: 'notifications/initialized' });
  const ready = performance.now();
  for (let id = 1; id <= calls; id++) {
    const text = `Line ${id}. `.padEnd(length, 'Some more words. ');
    const result = await ask(id, 'tools/call', { name: 'echo', arguments: { text } });
    if (result?.content[0].text !== text) throw new BenchError(`A wrong MCP result from: node ${args.join(' ')}`);
  }
  const end = performance.now();
  child.stdin.end();
  await once(child, 'exit');
  return { call: ((end - ready) * 1000) / calls, all: end - start };
}

export const mcp = {
  name: 'mcp',
  title: 'MCP over stdio, on the clock: µs a call, and in brackets ms from spawn to the last result',
  rows: Object.keys(ROWS),
  servers: [reprise],
  async measure(lab, row) {
    const cwd = lab.folder('mcp', row);
    const standIn = (mode) => [
      CLI,
      'mcp',
      'echo',
      '--mode',
      mode,
      '--log-level',
      'silent',
      '--',
      process.execPath,
      ECHO,
    ];
    await session(standIn('record'), cwd, ROWS[row]);
    const ways = {
      'Live SDK server': () => session([ECHO], cwd, ROWS[row]),
      'Replayed, alone': () => session(standIn('replay'), cwd, ROWS[row]),
      async 'Replayed, in a take'() {
        const proxy = await ServerProcess.start((port) => reprise.replay(port, 'cassettes'), cwd);
        const times = await session(standIn('replay'), cwd, ROWS[row], { REPRISE_URL: proxy.url });
        await proxy.stop();
        return times;
      },
    };
    const medians = await interleave(5, new Map(Object.entries(ways)), ({ call }) => call);
    return Object.fromEntries([...medians].map(([way, { call, all }]) => [way, `${whole(call)} (${whole(all)})`]));
  },
};
