// Runs a client against an MCP server directly, while recording, and from the cassette with the server gone.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { CLI, sandbox } from '../../support/sandbox.mjs';

export const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const CLIENTS = {
  v1: [process.execPath, here('scenario-client.mjs')],
  v2: [process.execPath, here('scenario-client.mjs')],
  python: [here('../../../.venv/bin/python'), here('../../full/python/mcp_client.py')],
};

/** Starts a server script on a free loopback port. */
export async function startServer(script, ...args) {
  const options = { env: {}, stdio: ['ignore', 'ignore', 'pipe'] };
  const child = spawn(process.execPath, ['--require', here('loopback.cjs'), script, ...args], options);
  const closed = once(child, 'close');
  const stop = async () => {
    child.kill('SIGKILL');
    await closed;
  };
  onTestFinished(stop);
  let output = '';
  const url = await new Promise((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      output += chunk;
      const found = /listening on (http:\S+)\n/.exec(output);
      if (found) resolve(found[1]);
    });
    closed.then(() => reject(new Error(output)));
  });
  return { url, stop };
}

/** How to reach the server with and without Reprise, and how to take it away. */
async function provide(box, script, transport) {
  if (transport === 'stdio') {
    const launcher = box.write('server.mjs', `import ${JSON.stringify(pathToFileURL(script))};`);
    const command = [process.execPath, launcher, 'stdio'];
    const proxied = { command: [process.execPath, CLI, 'mcp', 'tools', '--', ...command] };
    return { direct: { command }, proxied, options: [], remove: () => rmSync(launcher) };
  }
  const server = await startServer(script, transport);
  const url = `${server.url}/${transport === 'sse' ? 'sse' : 'mcp'}`;
  const proxied = { url: '$REPRISE_URL/mcp/tools' };
  return { direct: { url }, proxied, options: ['--upstream', `tools=${url}`], remove: server.stop };
}

export async function threeWays({ script, sdk, transport, steps }) {
  const [laptop, ci] = [await sandbox(), await sandbox()];
  const client = (target) => [...CLIENTS[sdk], JSON.stringify({ sdk, transport, steps, ...target })];

  async function runDirect() {
    const box = await sandbox();
    const [program, ...args] = client((await provide(box, script, transport)).direct);
    return JSON.parse((await promisify(execFile)(program, args, { env: box.env, timeout: 60_000 })).stdout);
  }

  const server = await provide(laptop, script, transport);
  async function run(box, mode, options) {
    const { code, stdout, stderr } = await box.reprise([
      'run',
      '--mode',
      mode,
      ...options,
      '--',
      ...client(server.proxied),
    ]);
    expect(code, `${mode}: ${stderr}`).toBe(0);
    return JSON.parse(stdout);
  }

  const direct = await runDirect();
  const recorded = await run(laptop, 'auto', server.options);
  await server.remove();
  cpSync(laptop.dir, ci.dir, { recursive: true });
  return { direct, recorded, replayed: await run(ci, 'replay', []) };
}
