import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { changesOf, resultOf } from '../../../../src/kit/evals/eval/mcp/tool-changes.ts';
import { sendJson } from '../../../support/chat.mjs';
import { sandbox, tempFolder } from '../../../support/sandbox.mjs';
import { httpClient, notesBox } from '../../../transports/mcp/raw-client.mjs';
import { here, startServer } from '../../../transports/mcp/three-ways.mjs';

const TOKEN = 'shop-token-9Xk2LmQ7vB1z';
const readOnly = { annotations: { readOnlyHint: true } };

async function drift(box, name, args, options) {
  const { code, stdout, stderr } = await box.reprise(['eval', '--mcp', name, '--json', ...args], options);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

test('each tool that drifted is named, only harmless calls are made, and the cassettes stay', async () => {
  let ticks = 0;
  let price = 3;
  let tools = [
    { name: 'price', description: 'In euros', inputSchema: { type: 'object', required: ['a', 'b'] }, ...readOnly },
    ...['clock', 'stock', 'old'].map((name) => ({ name, ...readOnly })),
    { name: 'buy' },
  ];
  const box = await sandbox((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = request.json;
    if (id === undefined) return response.writeHead(202).end();
    const data = { price: { price, by: request.headers.authorization }, clock: { now: ticks++ } }[params?.name];
    const result = {
      initialize: { protocolVersion: '2025-11-25', capabilities: {} },
      'tools/list': params?.cursor ? { tools: tools.slice(2) } : { tools: tools.slice(0, 2), nextCursor: 'rest' },
      'tools/call': {
        content: [{ type: 'text', text: JSON.stringify(data ?? 'done') }],
        structuredContent: { pin: 'four-nine-one-seven' },
      },
    }[method];
    sendJson(response, { jsonrpc: '2.0', id, result });
  });
  const env = {
    SHOP_TOKEN: TOKEN,
    REPRISE_REDACT: '"pin":"([^"]+)"',
    REPRISE_MCP_TOKEN: 'shop=SHOP_TOKEN',
    REPRISE_UPSTREAM: `${box.env.REPRISE_UPSTREAM},shop=${box.upstream.url}`,
  };
  const proxy = await box.open('record', { env });
  const client = await httpClient(proxy.mcpUrl('shop')).hello();
  await client.request('tools/list', { cursor: 'rest' });
  for (const [name, item] of [['price', 'tea'], ['clock'], ['stock'], ['buy', 'tea'], ['price', 'milk']])
    await client.call(name, { item });
  await proxy.stop();
  const files = box.files();
  const called = () =>
    box.upstream.seen
      .splice(0)
      .flatMap(({ body, method }) => (method === 'POST' && JSON.parse(body).params?.name) || []);

  called();
  const calm = await drift(box, 'shop', [], { env });
  expect(calm).toMatchObject({ code: 3, tools: 5, calls: 2, drifts: [] });
  expect(calm.errors).toEqual([expect.stringContaining('clock: content[0].text.now was not compared')]);
  expect(calm.skipped.map(({ tool, reason }) => `${tool}: ${reason}`)).toEqual([
    'buy: it was not marked read-only',
    'price: it followed a write',
  ]);
  expect(called()).toEqual(['price', 'clock', 'clock', 'stock']);

  price = 4;
  tools = [
    { ...tools[0], description: `In dollars ${TOKEN}`, inputSchema: { required: ['b', 'a'], type: 'object' } },
    tools[1],
    { name: 'stock' },
    { name: 'buy' },
    { name: 'new' },
  ];
  const changed = await drift(box, 'shop', [], { env });
  expect(changed.code).toBe(1);
  expect(changed.drifts).toMatchObject([
    { tool: 'price', kind: 'changed', changes: [{ path: 'description', after: '"In dollars REDACTED"' }] },
    { tool: 'stock', kind: 'changed', changes: [{ path: 'annotations' }] },
    { tool: 'old', kind: 'removed' },
    { tool: 'new', kind: 'added', cassettes: ['default'] },
    { tool: 'price', kind: 'result', changes: [{ path: 'content[0].text.price', before: '3', after: '4' }] },
  ]);
  expect(called()).not.toContain('stock');
  const { stdout } = await box.reprise(['eval', '--mcp', 'shop'], { env });
  expect(stdout).toContain(
    '✗ price gives another result for {"item":"tea"}  [default]\n  content[0].text.price\n    - 3\n    + 4',
  );
  expect(stdout).toContain('✗ shop: 4 tools drifted.');
  expect(box.files()).toEqual(files);
});

/** Records `calls` of a server whose `instructions` and `text` a test may change. Only `buy` may write. */
async function shop(text, calls = ['price']) {
  const server = { text, instructions: 'Prices are in euros.' };
  const box = await sandbox((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = request.json;
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: { protocolVersion: '2025-11-25', capabilities: {}, instructions: server.instructions },
      'tools/list': { tools: [{ name: 'price', ...readOnly }, { name: 'stock', ...readOnly }, { name: 'buy' }] },
      'tools/call': { content: [{ type: 'text', text: server.text() }] },
    }[method];
    sendJson(response, { jsonrpc: '2.0', id, result });
  });
  const upstream = { shop: box.upstream.url };
  const proxy = await box.open('record', { upstream });
  const client = await httpClient(proxy.mcpUrl('shop')).hello();
  for (const name of calls) await client.call(name, {});
  await proxy.stop();
  server.check = (rules = []) => box.write('reprise.config.json', { upstream, rules }) && drift(box, 'shop', []);
  return Object.assign(server, { box });
}

test('changed or dropped instructions are drift', async () => {
  const server = await shop(() => '3');
  server.instructions = 'Prices are in dollars.';
  const changes = [{ before: '"Prices are in euros."', after: '"Prices are in dollars."' }];
  expect(await server.check()).toMatchObject({ code: 1, drifts: [{ kind: 'instructions', changes }] });
  server.instructions = undefined;
  expect((await server.box.reprise(['eval', '--mcp', 'shop'])).stdout).toContain('✗ The server has other instructions');
});

let count = 0;
test.each([
  ['the time', (price) => `${price} euros at ${new Date(Date.now() - (count++ % 50)).toISOString()}`, 0, undefined],
  ['a counter', (price) => `${price} euros, visit ${count++}`, 3, { tool: 'price', ignore: 'visit (\\d+)' }],
  ['a counter, for a rule with no tool', (price) => `${price} euros, visit ${count++}`, 3, { ignore: 'visit (\\d+)' }],
  ['a varying field', (price) => JSON.stringify({ price, visit: count++ }), 3, { tool: 'price', ignorePath: 'visit' }],
])('a result with %s passes only if the rest is compared', async (_, text, withoutRule, rule) => {
  const server = await shop(() => text(3));
  expect((await server.check()).code).toBe(withoutRule);
  expect(await server.check(rule && [rule])).toMatchObject({ code: 0, calls: 1 });
  server.text = () => text(4);
  expect(await server.check(rule && [rule])).toMatchObject({ code: 1, drifts: [{ tool: 'price', kind: 'result' }] });
});

test('a date that is not the present is compared, whatever a rule ignores', async () => {
  const server = await shop(() => 'Valid until 2021-03-01T10:00:00Z');
  server.text = () => 'Valid until 2021-04-01T10:00:00Z';
  expect((await server.check([{ tool: 'price', ignoreResult: true }])).code).toBe(1);
});

test.each([
  [['buy', 'price'], 3, ['No recorded call could be made again, so no result was compared.']],
  [['price', 'buy', 'stock'], 3, ['stock: none of its results was compared.']],
  [['price', 'buy', 'price'], 0, []],
])('the calls %j exit with %i', async (calls, code, errors) => {
  expect(await (await shop(() => '3', calls)).check()).toMatchObject({ code, errors });
});

test('a stdio server is started by its command, in whatever temp folder it now has', async () => {
  const box = await notesBox();
  const client = await box.stdio(['--mode', 'record'], { quirks: [tempFolder()] }).hello();
  await client.call('started');
  await client.call('poke', { key: 'a', value: 1 });
  await client.close();
  expect(await drift(box, 'notes', ['--', ...box.command, tempFolder()])).toMatchObject({ code: 0, calls: 1 });
  expect(box.asked().filter((name) => name === 'poke')).toHaveLength(1);

  const faults = await Promise.all([
    drift(box, 'notes', ['--', 'no-such-server']),
    drift(box, 'notes', []),
    drift(box, 'other', ['--', ...box.command]),
    drift(box, 'notes', ['--', ...box.command], { env: { REPRISE_MAX_LIVE: '0' } }),
    drift(box, 'notes', ['--', ...box.command], { env: { CI: '1' } }),
    drift(box, 'notes', ['--dry-run', '--', ...box.command]),
  ]);
  expect(faults).toMatchObject([
    { code: 3, errors: [expect.stringContaining('there is no command "no-such-server"')] },
    { code: 2, stderr: expect.stringContaining('--upstream notes=URL') },
    { code: 2, stderr: expect.stringContaining('recording of the MCP server "other"') },
    { code: 3, errors: [expect.stringContaining('--max-live')] },
    { code: 2, stderr: expect.stringContaining('This is CI') },
    { code: 2, stderr: expect.stringContaining('--dry-run does not apply') },
  ]);
});

test('a server with no handshake gets the headers that it asks for', async () => {
  const [box, server] = await Promise.all([sandbox(), startServer(here('modern-server.mjs'), 'streamableHttp')]);
  const proxy = await box.open('record', { upstream: { notes: `${server.url}/mcp` } });
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  await client.connect(new StreamableHTTPClientTransport(new URL(proxy.mcpUrl('notes'))));
  await client.listTools();
  for (const city of ['Oslo', 'Zürich']) await client.callTool({ name: 'weather', arguments: { city } });
  await client.close();
  await proxy.stop();
  expect(await drift(box, 'notes', ['--upstream', `notes=${server.url}/mcp`])).toMatchObject({ code: 0, calls: 2 });
});

test.each([
  ['{"a":1,"b":2}', '{ "b": 2, "a": 1 }', []],
  ['{"n":9007199254740993}', '{"n":9007199254740992}', ['content[0].text.n']],
  ['[1,2]', '[2,1,3]', ['content[0].text[0]', 'content[0].text[1]', 'content[0].text[2]']],
])('the result %s against %s differs at %j', (before, after, paths) => {
  const result = (text) => resultOf({ result: { content: [{ type: 'text', text }] } });
  expect(changesOf(result(before), result(after)).map(({ path }) => path)).toEqual(paths);
});
