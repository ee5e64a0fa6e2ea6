import { fileURLToPath } from 'node:url';
import { interleave, whole } from '../compare.mjs';
import { overHttp, overStdio, session } from '../mcp-client.mjs';
import { ServerProcess } from '../server-process.mjs';
import { CLI, reprise } from '../servers/reprise.mjs';

const ECHO = fileURLToPath(new URL('../servers/mcp-echo.mjs', import.meta.url));
/** `later` is how the replayed client differs from the recorded one. */
const ROWS = {
  '20 calls': { calls: 20, rounds: 5 },
  '2,000 calls': { calls: 2000, rounds: 3 },
  '20,000 calls': { calls: 20_000 },
  '200 calls of 100 KB': { calls: 200, length: 100_000 },
  'A 30 MB result': { calls: 1, length: 1000, times: 30_000 },
  '1,000 writes at once': { calls: 1000, tool: 'write_note', isParallel: true },
  '2,000 writes, replayed backwards': { calls: 2000, tool: 'write_note', later: { isReversed: true } },
};

async function during(commandFor, cwd, use) {
  const server = await ServerProcess.start(commandFor, cwd);
  return use(server.url).finally(() => server.stop());
}

/** `record` runs once, before the `ways` take turns. */
async function cells(row, record, ways) {
  const { rounds = 1, later, ...plan } = ROWS[row];
  const recorded = await record(plan);
  const probes = Object.entries(ways).map(([title, way]) => [title, () => way({ ...plan, ...later })]);
  const medians = await interleave(rounds, new Map(probes), ({ call }) => call);
  return [...medians, ['Recorded', recorded]];
}

export const mcp = {
  name: 'mcp',
  title: 'MCP over stdio, on the clock: µs a call, and in brackets ms from spawn to the last result',
  rows: Object.keys(ROWS),
  servers: [reprise],
  async measure(lab, row) {
    const cwd = lab.folder('mcp', row.replace(/\W+/g, '-'));
    const run = (args, env) => (plan) => {
      const start = performance.now();
      return session(overStdio(args, cwd, env), plan, start);
    };
    const standIn = (mode, env) =>
      run([CLI, 'mcp', 'echo', '--mode', mode, '--log-level', 'silent', '--', process.execPath, ECHO], env);
    const replaying = (port) => reprise.replay(port, 'cassettes');
    const times = await cells(row, standIn('record'), {
      'Live SDK server': run([ECHO]),
      'Replayed, alone': standIn('replay'),
      'Replayed, in a take': (plan) => during(replaying, cwd, (url) => standIn('replay', { REPRISE_URL: url })(plan)),
    });
    return Object.fromEntries(times.map(([way, { call, all }]) => [way, `${whole(call)} (${whole(all)})`]));
  },
};

export const mcpHttp = {
  name: 'mcp-http',
  title: 'MCP over HTTP, on the clock: µs a call',
  rows: Object.keys(ROWS).filter((row) => ROWS[row].calls < 20_000),
  servers: [reprise],
  async measure(lab, row) {
    const cwd = lab.folder('mcp-http', row.replace(/\W+/g, '-'));
    const at = (commandFor) => (plan) => during(commandFor, cwd, (url) => session(overHttp(`${url}/mcp/echo`), plan));
    const echo = (port) => [process.execPath, ECHO, port];
    const record = (plan) =>
      during(echo, cwd, (url) => at((port) => reprise.record(port, 'cassettes', url, 'echo'))(plan));
    const times = await cells(row, record, {
      'Live SDK server': at(echo),
      Replayed: at((port) => reprise.replay(port, 'cassettes')),
    });
    return Object.fromEntries(times.map(([way, { call }]) => [way, whole(call)]));
  },
};
