// Both official clients, over each way to a scripted server.
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { CLI, sandbox } from '../../support/sandbox.mjs';

const INFO = { name: 'test', version: '1' };
const second = (more) => ({
  client: (options) => new v2.Client(INFO, { ...more, ...options }),
  Http: v2.StreamableHTTPClientTransport,
  Stdio: Stdio2,
  call: (client, params, options) => client.callTool(params, options),
});
export const SDKS = {
  v1: {
    client: (options) => new Client(INFO, options),
    Http: StreamableHTTPClientTransport,
    Sse: SSEClientTransport,
    Stdio: StdioClientTransport,
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
  v2: second(),
  'v2 stateless': second({ versionNegotiation: { mode: 'auto' } }),
};

export async function connect(sdk, transport, options) {
  const client = SDKS[sdk].client(options);
  const errors = [];
  client.onerror = (error) => errors.push(error);
  onTestFinished(() => client.close());
  await client.connect(transport);
  const result = (name, given = {}, more) => SDKS[sdk].call(client, { name, arguments: given }, more);
  const call = async (...given) => (await result(...given)).content[0].text;
  const tools = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, errors, result, call, tools };
}

export const stdio = (sdk, box, args, env) =>
  new SDKS[sdk].Stdio({
    command: process.execPath,
    args: [CLI, 'mcp', 'shop', ...args],
    cwd: box.cwd,
    env: { ...box.env, ...env },
    stderr: 'pipe',
  });

/** A client of the scripted server `shop`. */
export async function scripted(shop, sdk = 'v1', way = 'memory', options = {}, seed = 1) {
  const box = await sandbox();
  const script = { seed, mcp: { shop } };
  const proxy = way === 'stdio' ? undefined : await box.open(undefined, { script });
  const transports = {
    memory: () => proxy.mcpTransport('shop'),
    http: () => new SDKS[sdk].Http(new URL(proxy.mcpUrl('shop'))),
    sse: () => new SDKS[sdk].Sse(new URL(proxy.mcpUrl('shop'))),
    stdio: () => stdio(sdk, box, ['--script', box.write('script.json', script)]),
  };
  const again = () => connect(sdk, transports[way](), options);
  return { box, proxy, again, ...(await again()) };
}
