import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { rootCertificates } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { createAuthority } from '../../../src/server/intercept/authority.ts';
import { ControlClient } from '../../../src/testing/client.ts';
import { Sites } from '../../../src/upstream/sites.ts';
import { ask, chat, echo, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { client, intercepting, OFFLINE, output } from './clients.mjs';

const OPENAI = 'https://api.openai.com/v1/chat/completions';

test('a client with a hard-coded https URL records, replays and misses under run --intercept', async () => {
  const box = await sandbox(echo);
  const run = (mode, text) => {
    const source = `console.log(await post('${OPENAI}', '${text}'), '\\n' + process.env.SSL_CERT_FILE)`;
    return box.reprise(['run', '--intercept', '--skip-hook', '--mode', mode, '--', ...client(source)], {
      env: OFFLINE,
    });
  };
  for (const [mode, summary] of [
    ['auto', '0 replayed, 1 recorded'],
    ['replay', '1 replayed, 0 recorded'],
  ]) {
    const { code, stdout, stderr } = await run(mode, 'Hello');
    expect(stderr).toContain(summary);
    expect(stdout).toContain('re: Hello');
    expect(existsSync(path.dirname(stdout.split('\n')[1]))).toBe(false);
    expect(code).toBe(0);
  }
  expect(await run('replay', 'Other')).toMatchObject({ code: 1, stderr: expect.stringContaining('1 missed') });
  expect(box.upstream.seen.map(({ url }) => url)).toEqual(['/v1/chat/completions']);
});

const WAYS = `
  import { request } from 'node:https';
  import { request as plain } from 'node:http';
  import { connect } from 'node:http2';
  import { once } from 'node:events';
  import { text } from 'node:stream/consumers';
  import { ProxyAgent, request as undici } from 'undici';
  const url = '${OPENAI}', method = 'POST', proxy = new URL(process.env.HTTPS_PROXY);
  const sent = async (call, way) => text((await once(call.end(body(way)), 'response'))[0]);
  console.log(await post(url, 'fetch'));
  console.log(await sent(request(url, { method, headers }), 'https'));
  const dispatcher = new ProxyAgent(proxy.href);
  console.log(await (await undici(url, { method, headers, body: body('tunnel'), dispatcher })).body.text());
  const secret = { 'proxy-authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) };
  console.log(await sent(plain(proxy.origin, { method, path: url, headers: { ...headers, ...secret } }), 'absolute'));
  const session = connect(new URL(url).origin);
  console.log(await text(session.request({ ...headers, ':method': method, ':path': new URL(url).pathname }).end(body('http2'))));
  session.close();`;
const NAMES = ['fetch', 'https', 'tunnel', 'absolute', 'http2'];
const said = (printed) =>
  printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).choices?.[0].message.content ?? line);

test.each([
  ['intercept', 'base URL'],
  ['base URL', 'intercept'],
])('what is recorded by %s replays by %s', async (...order) => {
  const box = await sandbox(echo);
  for (const [index, way] of order.entries()) {
    const proxy = await intercepting(box, index ? 'replay' : 'auto');
    const answers =
      way === 'intercept'
        ? said(await output(proxy, WAYS))
        : await Promise.all(NAMES.map(async (name) => (await ask(proxy, chat(name))).said));
    expect(answers).toEqual(NAMES.map((name) => `re: ${name}`));
    expect(await proxy.stop()).toMatchObject({ ok: true, counts: { [index ? 'replayed' : 'recorded']: NAMES.length } });
  }
  expect(box.upstream.seen.flatMap(({ headers }) => Object.keys(headers))).not.toContain('proxy-authorization');
});

test("the bundles keep the usual roots and the user's own, and no key is written", async () => {
  const box = await sandbox();
  const [one, two] = await Promise.all([1, 2].map(async () => (await createAuthority(['corp.test'])).certificate));
  const env = { REQUESTS_CA_BUNDLE: box.write('one.pem', one), NODE_EXTRA_CA_CERTS: box.write('two.pem', two) };
  const given = (await intercepting(box, 'replay', { env })).env;
  expect(readFileSync(given.REQUESTS_CA_BUNDLE, 'utf8')).toContain(one);
  expect(readFileSync(given.SSL_CERT_FILE, 'utf8')).toContain(rootCertificates[0]);
  expect(readFileSync(given.NODE_EXTRA_CA_CERTS, 'utf8')).toContain(two);
  expect(given.NODE_OPTIONS).toContain(OFFLINE.NODE_OPTIONS);
  const folder = path.dirname(given.SSL_CERT_FILE);
  for (const name of readdirSync(folder))
    expect(readFileSync(path.join(folder, name), 'utf8')).not.toContain('PRIVATE KEY');
});

test('a scripted MCP server answers at its https URL', async () => {
  const script = { mcp: { notes: { tools: { read: { text: 'Buy tea.' } } } } };
  const proxy = await intercepting(await sandbox(), 'replay', {
    script,
    upstream: { notes: 'https://notes.test/api/mcp' },
  });
  const printed = await output(
    proxy,
    `
    import { Client } from '@modelcontextprotocol/sdk/client/index.js';
    import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
    import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
    for (const Transport of [StreamableHTTPClientTransport, SSEClientTransport]) {
      const mcp = new Client({ name: 'agent', version: '1' });
      await mcp.connect(new Transport(new URL('https://notes.test/api/mcp')));
      console.log((await mcp.callTool({ name: 'read', arguments: {} })).content[0].text);
      await mcp.close();
    }`,
  );
  expect(printed).toBe('Buy tea.\nBuy tea.\n');
});

test("the AWS SDK's HTTP/2 reaches a regional host's route", async () => {
  const box = await sandbox((_, response) =>
    sendJson(response, {
      output: { message: { role: 'assistant', content: [{ text: 'Hi' }] } },
      stopReason: 'end_turn',
    }),
  );
  const source = `
    import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime';
    const bedrock = new BedrockRuntimeClient({ region: 'eu-west-3', endpoint: 'https://bedrock-runtime.eu-west-3.amazonaws.com' });
    const messages = [{ role: 'user', content: [{ text: 'Hello' }] }];
    console.log((await bedrock.send(new ConverseCommand({ modelId: 'm', messages }))).output.message.content[0].text);`;
  const env = { AWS_ACCESS_KEY_ID: 'a-made-up-key-id', AWS_SECRET_ACCESS_KEY: 'a-made-up-secret-key' };
  for (const mode of ['auto', 'replay']) {
    const proxy = await intercepting(box, mode, { env: mode === 'auto' ? env : {} });
    expect(await output(proxy, source, { ...box.env, ...(mode === 'auto' && env) })).toBe('Hi\n');
  }
  expect(box.upstream.seen.map(({ url }) => url)).toEqual(['/model/m/converse']);
});

test('a WebSocket to a hard-coded wss URL is recorded, and replays that way and by base URL', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const seen = [];
  server.on('connection', (socket, { url }) => {
    seen.push(url);
    socket.on('message', (text) => socket.send(`re: ${text}`));
  });
  const box = await sandbox();
  const upstream = { openai: `http://127.0.0.1:${server.address().port}` };
  for (const [mode, isHardCoded] of [
    ['auto', true],
    ['replay', true],
    ['replay', false],
  ]) {
    const proxy = await intercepting(box, mode, { upstream });
    const base = isHardCoded ? 'wss://api.openai.com/v1' : proxy.baseUrl('openai');
    const printed = await output(
      proxy,
      `
      import { WebSocket } from 'ws';
      const socket = new WebSocket('${base}/live').on('open', () => socket.send('Hello'));
      socket.on('message', (text) => console.log(String(text)) ?? socket.close());`,
    );
    expect(printed).toBe('re: Hello\n');
    expect(await proxy.stop()).toMatchObject({ ok: true });
  }
  expect(seen).toEqual(['/v1/live']);
});

test.each([
  ['https://API.anthropic.com./v1/messages?beta=true', '/anthropic/v1/messages?beta=true'],
  ['https://bedrock-runtime.eu-west-3.amazonaws.com/model/m/converse', '/bedrock/model/m/converse'],
  ['https://europe-west4-aiplatform.googleapis.com/v1/projects/p', '/vertex/v1/projects/p'],
  ['https://shop.openai.azure.com/openai/v1/responses', '/azure/openai/v1/responses'],
  ['https://api.groq.com/openai/v1/models', '/groq/openai/v1/models'],
  ['https://gateway.test/llm/chat/completions', '/openai/v1/chat/completions'],
  ['https://gateway.test/search/v2/q?key=k&q=tea', '/search/v2/q?q=tea'],
  ['https://gateway.test/llmx', undefined],
  ['https://s3.eu-west-3.amazonaws.com/bucket', undefined],
  ['https://api.openai.com.example.test/v1/models', undefined],
  ['https://api.openai.com:8443/v1/models', undefined],
])('%s is %s', (url, expected) => {
  const sites = new Sites({
    openai: { url: 'https://gateway.test/llm', sdkSuffix: '/v1' },
    groq: { url: 'https://api.groq.com/openai/v1' },
    search: { url: 'https://gateway.test/search/v2?key=k' },
  });
  const call = sites.find(new URL(url), 'POST', {});
  expect(call && `/${call.route}${call.rest}`).toBe(expected);
});

test('a Node client keeps its connection, and each call still goes to the take that is current', async () => {
  const box = await sandbox(echo);
  const proxy = await intercepting(box, 'auto');
  const control = new ControlClient(proxy.url);
  const takes = [await control.open({ cassette: 'one' }), await control.open({ cassette: 'two' })];
  const source = `
    import { Agent, request } from 'node:https';
    import { once } from 'node:events';
    import { text } from 'node:stream/consumers';
    import { Client } from 'undici';
    const [agent, dispatcher] = [new Agent({ keepAlive: true, maxSockets: 1 }), new Client('https://api.openai.com')];
    const connections = new Set();
    dispatcher.on('connect', () => connections.add({}));
    const method = 'POST';
    for (const [at, address] of [process.env.REPRISE_INTERCEPT_URL, ...JSON.parse(process.env.TAKES)].entries()) {
      process.env.REPRISE_INTERCEPT_URL = address;
      const [reply] = await once(request('${OPENAI}', { method, headers, agent }).end(body('https ' + at)), 'response');
      connections.add(reply.socket);
      await text(reply);
      await (await dispatcher.request({ path: '/v1/chat/completions', method, headers, body: body('undici ' + at) })).body.text();
    }
    console.log(connections.size);`;
  const TAKES = JSON.stringify(takes.map(({ env }) => env.REPRISE_INTERCEPT_URL));
  expect(await output(proxy, source, { TAKES })).toBe('2\n');
  await proxy.stop();
  expect(Object.keys(box.files()).map((name) => name.replace(/-\w+\.json$/, ''))).toEqual(
    ['default/https-0', 'default/undici-0', 'one/https-1', 'one/undici-1', 'two/https-2', 'two/undici-2'].map(
      path.normalize,
    ),
  );
});
