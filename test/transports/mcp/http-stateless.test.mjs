import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../../support/sandbox.mjs';
import { here, startServer } from './three-ways.mjs';

const NOTE = 'notes://today';

async function start() {
  const [box, server] = await Promise.all([sandbox(), startServer(here('modern-server.mjs'), 'streamableHttp')]);
  return async (mode) => {
    if (mode === 'replay') await server.stop();
    return `${(await box.open(mode, { upstream: { notes: `${server.url}/mcp` } })).url}/mcp/notes`;
  };
}

async function connect(url) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => client.close());
  return client;
}

test('clients that use the same ids at the same time each get their own progress and updates', async () => {
  const open = await start();
  for (const mode of ['record', 'replay']) {
    const url = await open(mode);
    const clients = [await connect(url), await connect(url), await connect(url)];
    const count = async (client) => {
      const seen = [];
      await client.callTool({ name: 'count', arguments: {} }, { onprogress: ({ progress }) => seen.push(progress) });
      return seen;
    };
    expect(await Promise.all(clients.map(count)), mode).toEqual(clients.map(() => [1, 2, 3]));

    const updates = clients.map(() => []);
    for (const [index, client] of clients.entries()) {
      client.setNotificationHandler(
        'notifications/resources/updated',
        ({ params }) => void updates[index].push(params.uri),
      );
      await client.listen({ resourceSubscriptions: [index === 1 ? 'notes://other' : NOTE] });
    }
    await clients[0].callTool({ name: 'write', arguments: { text: 'Buy milk.' } });
    await expect.poll(() => updates, { message: mode }).toEqual([[NOTE], [], [NOTE]]);
    await Promise.all(clients.map((client) => client.close()));
  }
});

test("the statuses of a server's errors are replayed", async () => {
  const open = await start();
  const meta = (version) => ({
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  });
  for (const mode of ['record', 'replay']) {
    const url = await open(mode);
    const post = async (method, { name, version = '2026-07-28', header = name } = {}) => {
      const headers = {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        'mcp-protocol-version': version,
        'mcp-method': method,
        ...(header && { 'mcp-name': header }),
      };
      const body = JSON.stringify({ jsonrpc: '2.0', id: mode, method, params: { name, _meta: meta(version) } });
      const response = await fetch(url, { method: 'POST', headers, body });
      const { id, error } = await response.json();
      expect(id).toBe(mode);
      return [response.status, error.code];
    };
    expect(await post('no/such')).toEqual([404, -32601]);
    expect(await post('tools/call', { name: 'plan-trip' })).toEqual([400, -32021]);
    expect(await post('tools/list', { version: '2099-01-01' })).toEqual([400, -32022]);
    expect(await post('tools/call', { name: 'count', header: 'other' })).toEqual([400, -32020]);
    for (const method of ['GET', 'DELETE']) {
      expect((await fetch(url, { method, headers: { 'mcp-protocol-version': '2026-07-28' } })).status).toBe(405);
    }
  }
});
