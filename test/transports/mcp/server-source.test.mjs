import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { sourceOf } from '../../../src/transports/mcp/stdio/server-source.ts';
import { CLI, sandbox } from '../../support/sandbox.mjs';

const SERVER = `
  import { appendFileSync } from 'node:fs';
  import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
  import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
  import { price } from './price.mjs';
  appendFileSync('starts.log', 'x');
  const server = new McpServer({ name: 'shop', version: '1' });
  server.registerTool('price', {}, () => ({ content: [{ type: 'text', text: price }] }));
  await server.connect(new StdioServerTransport());`;

// GIT_BASH makes it pass on PATH as it would have got it from that shell.
const AGENT = String.raw`
  import { Client } from '@modelcontextprotocol/sdk/client/index.js';
  import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
  if (process.env.GIT_BASH)
    process.env.PATH = process.env.PATH.replace('/.reprise-take/', 'C:\\Program Files\\Git\\.reprise-take\\');
  const args = [process.argv[2], 'mcp', 'shop', '--', process.execPath, 'server.mjs', 'starts.log'];
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  console.log((await client.callTool({ name: 'price' })).content[0].text);
  await client.close();`;

async function shop() {
  const box = await sandbox();
  symlinkSync(fileURLToPath(new URL('../../../node_modules', import.meta.url)), path.join(box.cwd, 'node_modules'));
  box.write('server.mjs', SERVER);
  box.write('agent.mjs', AGENT);
  box.write('price.mjs', 'export const price = "5";');
  const run = (mode, env) =>
    box.reprise(['run', '--mode', mode, '--cassette', 'shop', '--', process.execPath, 'agent.mjs', CLI], { env });
  expect(await run('auto')).toMatchObject({ code: 0, stdout: '5\n' });
  return { box, run };
}

test('a replayed server whose code has changed is named until it is recorded again', async () => {
  const { box, run } = await shop();
  const notice = 'whose code has changed since the recording: shop (server.mjs)';
  box.write('price.mjs', 'export const price = String(5);');
  expect(await run('replay')).toMatchObject({ code: 0, stdout: '5\n', stderr: expect.stringContaining(notice) });
  await run('auto', { REPRISE_MCP_MODE: 'record' });
  expect(await run('replay')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('has changed') });
});

test('a stand-in finds its take in a PATH that Git Bash has rewritten', async () => {
  const { box, run } = await shop();
  box.write('price.mjs', 'export const price = "the real server";');
  expect(await run('replay', { GIT_BASH: '1' })).toMatchObject({ code: 0, stdout: '5\n' });
});

const FILES = {
  'src/main.ts': "import './a.js';\nconst b = require('./b');\nimport 'dep';\n",
  'src/a.ts': "export * from './main.js';\n",
  'src/b/index.js': '',
  'src/other.ts': '',
  'node_modules/dep/index.js': '',
  'app/server.py': 'import os, db as d\nfrom shop.tools import (\n  price, # first\n  stock)\n',
  'app/db.py': '',
  'app/other.py': '',
  'app/shop/__init__.py': '',
  'app/shop/__main__.py': 'from . import tools\n',
  'app/shop/tools/__init__.py': 'from ..rates import *\n',
  'app/shop/tools/stock.py': '',
  'app/shop/rates.py': '',
  'shop.db': '',
};
const SHOP = ['app/shop/__init__.py', 'app/shop/tools/__init__.py', 'app/shop/rates.py'];

test.each([
  ['npx tsx src/main.ts shop.db', ['src/main.ts', 'src/a.ts', 'src/b/index.js']],
  ['python app/server.py', ['app/server.py', 'app/db.py', 'app/shop/tools/stock.py', ...SHOP]],
  ['uv --directory app run python -m shop', ['app/shop/__main__.py', ...SHOP]],
  ['node node_modules/dep/index.js', []],
  ['npx some-server src', []],
])('the code of %s is %j, with any line endings', async (command, own) => {
  const box = await sandbox();
  const hash = () => sourceOf(command.split(' '), box.cwd)?.hash;
  for (const [name, text] of Object.entries(FILES)) box.write(name, text);
  const before = hash();
  const counted = Object.entries(FILES).filter(([name, text]) => {
    box.write(name, `${text}edited`);
    const hasChanged = hash() !== before;
    box.write(name, text.replaceAll('\n', '\r\n'));
    return hasChanged;
  });
  expect(counted.map(([name]) => name).sort()).toEqual(own.toSorted());
});
