import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ControlClient } from '../../../src/testing/client.ts';
import { sandbox } from '../../support/sandbox.mjs';
import { here, startServer } from '../../transports/mcp/three-ways.mjs';
import { connect, SDKS, scripted, stdio } from './mcp-clients.mjs';

const SHOP = {
  instructions: 'Be brief.',
  tools: {
    stock: {
      inputSchema: { type: 'object', properties: { item: { type: 'string' } }, required: ['item'] },
      results: [
        { when: { item: 'tea' }, times: 1, text: 'One left.' },
        { matches: { item: '^co' }, structuredContent: { count: 3 } },
      ],
      text: 'None.',
    },
    login: { text: 'Welcome.', addTools: ['refund'], removeTools: ['login'] },
    refund: { hidden: true, text: 'Refunded.' },
  },
  resources: { 'shop://hours': { text: '9 to 5', mimeType: 'text/plain' } },
  prompts: { greet: { arguments: [{ name: 'who', required: true }], text: 'Greet {{who}} {{kindly}}.' } },
};
const ECHO = { echo: { text: 'Hello.' } };
const WAYS = [
  ...Object.keys(SDKS).flatMap((sdk) => ['memory', 'http', 'stdio'].map((way) => [sdk, way])),
  ['v1', 'sse'],
];
const outcomeOf = (promise) => promise.catch((error) => error.message);

test.each(WAYS)('%s over %s uses tools, resources and prompts, and hears of a changed list', async (sdk, way) => {
  const heard = [];
  const onChanged = (_, tools) => heard.push(tools.map(({ name }) => name));
  const listChanged = { tools: { debounceMs: 0, onChanged } };
  const { client, call, result, tools, errors, box, proxy } = await scripted(SHOP, sdk, way, { listChanged });
  if (sdk !== 'v1') expect(client.getProtocolEra()).toBe(sdk === 'v2' ? 'legacy' : 'modern');
  expect(client.getInstructions()).toBe('Be brief.');
  expect(await tools()).toEqual(['stock', 'login']);
  expect(await result('stock', { item: 7 })).toMatchObject({ isError: true });
  expect([await call('stock', { item: 'tea' }), await call('stock', { item: 'tea' })]).toEqual(['One left.', 'None.']);
  expect((await result('stock', { item: 'cocoa' })).structuredContent).toEqual({ count: 3 });
  expect((await client.readResource({ uri: 'shop://hours' })).contents[0].text).toBe('9 to 5');
  const { messages } = await client.getPrompt({ name: 'greet', arguments: { who: '$& Ada' } });
  expect(messages[0].content.text).toBe('Greet $& Ada {{kindly}}.');
  await expect(call('refund')).rejects.toThrow(/refund/);
  await call('login');
  await expect.poll(() => heard).toEqual([['stock', 'refund']]);
  expect(await call('refund')).toBe('Refunded.');
  expect(errors).toEqual([]);
  await client.close();
  if (proxy) expect(await proxy.stop()).toMatchObject({ ok: true, unused: [], counts: { missed: 0, recorded: 0 } });
  expect(existsSync(box.dir)).toBe(false);
});

describe('faults', () => {
  test.each(WAYS)('%s over %s meets each kind once, and then gets the result', async (sdk, way) => {
    const faults = [
      { fault: 'tool-error', message: 'Disk full.' },
      { fault: 'rpc-error', code: -32050, message: 'Busy.' },
      { fault: 'timeout' },
      { fault: 'malformed' },
      { fault: 'disconnect' },
    ].map((fault) => ({ ...fault, times: 1 }));
    const { result, call, again, proxy } = await scripted({ tools: ECHO, faults }, sdk, way);
    expect(await result('echo')).toMatchObject({ isError: true, content: [{ text: 'Disk full.' }] });
    await expect(call('echo')).rejects.toMatchObject({ code: -32050 });
    await expect(call('echo', {}, { timeout: 50 })).rejects.toThrow(/timed out/);
    await expect(call('echo', {}, { timeout: 100 })).rejects.toThrow(/JSON|timed out/);
    const lost = { http: /fetch failed/, sse: /timed out/ }[way] ?? /closed/;
    await expect(call('echo', {}, { timeout: way === 'sse' ? 100 : 5000 })).rejects.toThrow(lost);
    if (!proxy) return;
    expect(await (way === 'http' ? call : (await again()).call)('echo')).toBe('Hello.');
    expect(await proxy.stop()).toMatchObject({ ok: true, counts: { faulted: 5, failed: 0 } });
  });

  test('they can wait for a count, an argument or another method', async () => {
    const faults = [
      { fault: 'rpc-error', tool: 'echo', when: { n: { of: [1] } }, after: 1, times: 1, message: 'Second.' },
      { fault: 'rpc-error', method: 'resources/read', matches: { uri: 'hours' }, message: 'Closed.' },
    ];
    const { call, client } = await scripted({ ...SHOP, tools: ECHO, faults });
    const said = [];
    for (const n of [1, 2, 1, 1]) said.push(await outcomeOf(call('echo', { n: { of: [n] } })));
    expect(said).toEqual(['Hello.', 'Hello.', expect.stringContaining('Second.'), 'Hello.']);
    await expect(client.readResource({ uri: 'shop://hours' })).rejects.toThrow('Closed.');
  });

  test('a seed decides which calls fail', async () => {
    async function pattern(seed) {
      const { result } = await scripted(
        { tools: ECHO, faults: [{ fault: 'tool-error', probability: 0.25 }] },
        'v1',
        'memory',
        {},
        seed,
      );
      return (await Promise.all(Array.from({ length: 200 }, () => result('echo')))).map(({ isError }) => !!isError);
    }
    const first = await pattern(1);
    expect(Math.abs(first.filter(Boolean).length - 50)).toBeLessThan(20);
    expect(await pattern(1)).toEqual(first);
    expect(await pattern(2)).not.toEqual(first);
  });
});

test('on top of a live and then a recorded server, the script is never saved and uses up no recording', async () => {
  const [box, server] = [await sandbox(), await startServer(here('modern-server.mjs'), 'streamableHttp')];
  const tools = { ...ECHO, weather: { results: [{ when: { city: 'Mars' }, text: 'Dust.' }] } };
  const script = { mcp: { shop: { overlay: true, tools, faults: [{ fault: 'disconnect', times: 1 }] } } };
  for (const mode of ['record', 'replay']) {
    const proxy = await box.open(mode, { script, upstream: { shop: `${server.url}/mcp` } });
    const { call, client } = await connect('v2 stateless', new SDKS.v2.Http(new URL(proxy.mcpUrl('shop'))));
    const listed = (await client.listTools()).tools;
    expect(listed.at(-1).name).toBe('echo');
    expect(listed.filter(({ name }) => name === 'weather')).toMatchObject([{ inputSchema: { required: ['city'] } }]);
    await expect(call('weather', { city: 'Oslo' })).rejects.toThrow('fetch failed');
    expect(await call('weather', { city: 'Oslo' })).toBe('Rain in Oslo.');
    expect([await call('weather', { city: 'Mars' }), await call('echo')]).toEqual(['Dust.', 'Hello.']);
    expect(await proxy.stop()).toMatchObject({ ok: true, unused: [], counts: { faked: 2, faulted: 1 } });
    await server.stop();
    expect(Object.values(box.files()).join()).not.toMatch(/Mars|echo/);
  }
});

test('clients with no session may use the same ids at once', async () => {
  const results = ['a', 'b'].map((text) => ({ when: { text }, text }));
  const { call, again } = await scripted({ tools: { echo: { results } } }, 'v2 stateless', 'http');
  const other = await again();
  expect(await Promise.all([call('echo', { text: 'a' }), other.call('echo', { text: 'b' })])).toEqual(['a', 'b']);
});

test('a call that no result fits fails the run, and what never applied is in the report', async () => {
  const tools = {
    ...ECHO,
    stock: {
      results: [
        { when: { n: 1 }, text: 'One.' },
        { when: { n: 2 }, text: 'Two.' },
      ],
    },
  };
  const { call, proxy } = await scripted({ tools, faults: [{ fault: 'timeout', tool: 'echo' }] });
  await call('stock', { n: 1 });
  await expect(call('stock', { n: 3 })).rejects.toThrow('mcp.shop.tools.stock.results applies to {"n":3}');
  const { ok, unused } = await proxy.stop();
  expect(ok).toBe(false);
  expect(unused.join()).toContain('mcp.shop never applied: tools.echo, tools.stock.results[1], faults[0]');
});

test.each([
  [{ faults: [{ fault: 'slow' }] }, 'mcp.shop.faults[0].fault must be one of malformed, timeout,'],
  [{ tools: { a: { txt: '' } } }, 'mcp.shop.tools.a has the unknown key "txt" (allowed: title,'],
  [{ tools: { a: {} } }, 'mcp.shop.tools.a needs one of text'],
  [{ tools: { a: { addTools: ['b'] } } }, 'mcp.shop.tools.a.addTools names the unknown tool "b" (allowed: a)'],
  [{ faults: [{ fault: 'timeout', matches: { a: '(' } }] }, 'mcp.shop.faults[0].matches.a must be a regular'],
  [{ tools: { a: { text: '', outputSchema: { type: 'object' } } } }, 'mcp.shop.tools.a needs structuredContent'],
  [{ resources: { hours: { text: '' } } }, 'must be a URI'],
])('the mistake in %j is named', async (shop, message) => {
  await expect((await sandbox()).open(undefined, { script: { mcp: { shop } } })).rejects.toThrow(message);
});

test('a broken schema is named at the first request', async () => {
  const inputSchema = { type: 'object', properties: { a: { type: 'text' } } };
  await expect(scripted({ tools: { a: { text: '', inputSchema } } })).rejects.toThrow(
    'mcp.shop.tools.a.inputSchema is no JSON Schema',
  );
});

test('a request that is not JSON-RPC gets an error, and scripted calls are in the trajectory', async () => {
  const proxy = await (await sandbox()).open('replay');
  const take = await new ControlClient(proxy.url).open({ cassette: 'a', script: { mcp: { shop: { tools: ECHO } } } });
  const body = '{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":3}}';
  expect(await (await fetch(take.mcpUrl('shop'), { method: 'POST', body })).json()).toMatchObject({
    id: 1,
    error: { code: -32600 },
  });
  await (await connect('v1', new SDKS.v1.Http(new URL(take.mcpUrl('shop'))))).call('echo');
  expect(JSON.stringify(await take.trajectory())).toMatch(/"echo".*Hello\./);
});

test('the first script in the manual works', async () => {
  const box = await sandbox();
  const [, yaml] = /```yaml\n(.*?)```/s.exec(readFileSync(here('../../../docs/scripted-mcp.md'), 'utf8'));
  const proxy = await box.open(undefined, { script: box.write('shop.yaml', yaml) });
  const { call } = await connect('v2', proxy.mcpTransport('shop'));
  for (const text of ['The database is busy.', 'One left.', 'None.'])
    expect(await call('stock', { item: 'tea' })).toBe(text);
});

describe('reprise mcp', () => {
  test.each(['the take', 'the command'])('joins a take, with the script that %s has', async (holder) => {
    const [box, script] = [await sandbox(), { mcp: { shop: { tools: ECHO } } }];
    const proxy = await box.open('replay', holder === 'the take' ? { script } : {});
    const args = holder === 'the take' ? [] : ['--script', box.write('script.json', script)];
    const { call } = await connect('v1', stdio('v1', box, args, { PATH: proxy.env.PATH }));
    expect(await call('echo')).toBe('Hello.');
    expect(await proxy.stop()).toMatchObject({ ok: true, counts: { faked: 2 } });
  });

  test('answers all that was asked before its input ended', async () => {
    const box = await sandbox();
    const script = box.write('script.yaml', 'mcp:\n  shop:\n    tools:\n      echo: { text: Hello. }\n');
    const { child, done } = box.start(['mcp', 'shop', '--script', script]);
    child.stdin.end('{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo"}}\n');
    const { code, stdout } = await done;
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { id: 'a', result: { content: [{ text: 'Hello.' }] } }]);
  });

  test('says which servers the script has', async () => {
    const box = await sandbox();
    const { code, stderr } = await box.reprise([
      'mcp',
      'shoq',
      '--script',
      box.write('s.json', { mcp: { shop: { tools: ECHO } } }),
    ]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('no MCP server "shoq" (it has: shop)')]);
  });
});
