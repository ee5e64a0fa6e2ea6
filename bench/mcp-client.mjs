// MCP clients with no SDK, so that little of the time is theirs. `send` gives a request's response.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { post } from './client.mjs';
import { BenchError } from './setup.mjs';

export function overStdio(args, cwd, env) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const waiting = new Map();
  createInterface({ input: child.stdout }).on('line', (line) => {
    const response = JSON.parse(line);
    waiting.get(response.id)(response);
  });
  return {
    send(message) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
      return 'id' in message && new Promise((resolve) => waiting.set(message.id, resolve));
    },
    close: () => child.stdin.end() && once(child, 'exit'),
  };
}

export function overHttp(url) {
  const own = { accept: 'application/json, text/event-stream' };
  return {
    async send(message) {
      const { text, headers } = await post(url, JSON.stringify(message), own);
      if (headers['mcp-session-id']) own['mcp-session-id'] = headers['mcp-session-id'];
      return text && JSON.parse(text.slice(text.indexOf('{')));
    },
    close() {},
  };
}

/** Shakes hands, makes the calls and checks them. Gives the µs of a call, and the ms from `start` to the last result. */
export async function session(
  client,
  { calls, length = 100, times = 1, tool = 'echo', isParallel, isReversed },
  start,
) {
  const send = (message) => client.send({ jsonrpc: '2.0', ...message });
  const clientInfo = { name: 'bench', version: '1' };
  await send({ id: 0, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } });
  await send({ method: 'notifications/initialized' });
  const call = async (id) => {
    const number = isReversed ? calls + 1 - id : id;
    const given = { key: `note ${number}`, text: `Line ${number}. `.padEnd(length, 'Some more words. '), times };
    const { result, error } = await send({ id, method: 'tools/call', params: { name: tool, arguments: given } });
    if (result?.content[0].text !== given.text.repeat(times))
      throw new BenchError(`A wrong MCP result for call ${number}. ${error?.message ?? ''}`);
  };
  const ids = Array.from({ length: calls }, (_, index) => index + 1);
  const ready = performance.now();
  if (isParallel) await Promise.all(ids.map(call));
  else for (const id of ids) await call(id);
  const end = performance.now();
  await client.close();
  return { call: ((end - ready) * 1000) / calls, all: end - (start ?? ready) };
}
