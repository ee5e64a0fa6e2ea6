// Tests of each feature that loads a bundled library. They run on the installed npm package and on the wheel.
import path from 'node:path';
import { expect, test } from 'vitest';
import { saying } from '../kit/evals/diff/support.mjs';
import { connect, SDKS } from '../kit/mock-mcp/mcp-clients.mjs';
import { startCollector } from '../kit/telemetry/support.mjs';
import { api, get, startUi } from '../kit/viewer/support.mjs';
import { client, companyProxy, OFFLINE } from '../server/intercept/clients.mjs';
import { ask, chat, completion, echo } from '../support/chat.mjs';
import { startRedis } from '../support/redis.mjs';
import { CLI, sandbox } from '../support/sandbox.mjs';
import { zstd } from '../support/zstd.mjs';
import { dial, responses, socketBox } from '../transports/websocket/support.mjs';
import { cloud, KEYS, verified } from '../upstream/cloud.mjs';

const AGENT = client("console.log(await post(process.env.OPENAI_BASE_URL + '/chat/completions', 'Hello'))");

/** A sandbox whose command is the file `reprise`. */
export async function sandboxWith(reprise, answer) {
  const box = await sandbox(answer);
  const program = [reprise];
  return {
    ...box,
    start: (args, options) => box.start(args, { program, ...options }),
    reprise: (args, options) => box.reprise(args, { program, ...options }),
    serve: (mode, args, options) => box.serve(mode, args, { program, ...options }),
  };
}

/** `command()` gives the path of the installed command, once the tests run. */
export function testBundledLibraries(command) {
  const project = (answer) => sandboxWith(command(), answer);

  test('it hides a secret of .env, logs as JSON and keeps a record of the run', async () => {
    const box = await project(echo);
    box.write('.env', 'SHOP_TOKEN="k3Vq9ZxT7mWb2RfL8sYd"\n');
    const agent = AGENT.map((word) => word.replace('Hello', 'Use k3Vq9ZxT7mWb2RfL8sYd'));
    const { stderr } = await box.reprise(['run', '--log-level', 'info', '--log-format', 'json', '--', ...agent]);
    expect(stderr).toMatch(/^\{.*"outcome":"recorded"/m);
    expect(Object.values(box.files()).join()).toContain('SHOP_TOKEN');
    expect(Object.values(box.files()).join()).not.toContain('k3Vq9ZxT7mWb2RfL8sYd');
    expect((await box.reprise(['runs', '--json'])).stdout).toContain('"recorded": 1');
  });

  test("it knows a CI system by that system's variable, and then only replays", async () => {
    const box = await project(echo);
    expect((await box.reprise(['run', '--', ...AGENT], { env: { BUILDKITE: 'true' } })).code).toBe(1);
    expect(box.upstream.seen).toEqual([]);
  });

  test('it reads a zstd reply, and the control API reports it', async () => {
    const body = zstd(Buffer.from(JSON.stringify(completion('Squeezed'))));
    const headers = { 'content-type': 'application/json', 'content-encoding': 'zstd' };
    const box = await project((_, response) => response.writeHead(200, headers).end(body));
    const proxy = await box.serve('auto');
    expect((await ask(proxy, chat('Hello'))).said).toBe('Squeezed');
    expect(await (await fetch(`${proxy.url}/_reprise/report`)).json()).toMatchObject({ ok: true });
  });

  test('it records a WebSocket through a network proxy', async () => {
    const box = await socketBox(responses);
    const gate = await companyProxy(box.upstream.url);
    const proxy = await box.serve('auto', [], { program: [command()], env: { HTTP_PROXY: gate.host } });
    expect(await (await dial(proxy, '/openai/v1/responses')).turn('Hello')).toBe('re: Hello');
    expect(gate.seen).toContain(`CONNECT ${new URL(box.upstream.url).host}`);
  });

  test("it reads an MCP server's event stream", async () => {
    const box = await project(({ json: { id } }, response) => {
      const message = JSON.stringify({ jsonrpc: '2.0', id, result: { said: 'One left.' } });
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${message}\n\n`);
    });
    const proxy = await box.serve('auto', ['--upstream', `shop=${box.upstream.url}`]);
    const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'stock' } };
    expect((await ask(proxy, call, { path: '/mcp/shop' })).text).toContain('One left.');
  });

  test('a miss has its diff, and the viewer and diff read cassettes', async () => {
    const box = await project();
    for (const [dir, text] of Object.entries({ cassettes: 'The parcel has arrived.', new: 'The parcel is lost.' })) {
      box.upstream.answer = saying(text);
      await box.reprise(['run', '--dir', dir, '--', ...AGENT]);
    }
    const compared = await box.reprise(['diff', 'cassettes', 'new']);
    expect(compared.stdout).toContain('lost');
    expect(compared).toEqual(await box.reprise(['diff', 'cassettes', 'new'], { program: [process.execPath, CLI] }));
    const edited = AGENT.map((word) => word.replace('Hello', 'Hello there'));
    expect((await box.reprise(['run', '--mode', 'replay', '--', ...edited])).stderr).toMatch(/\+ .*Hello there/);
    const ui = await startUi(box);
    expect((await get(ui, 'app.js')).status).toBe(200);
    expect(JSON.stringify(await api(ui, 'cassettes'))).toContain('"default"');
  });

  test('--intercept decrypts a call, which a YAML script answers', async () => {
    const box = await project();
    box.write('script.yaml', 'rules:\n  - reply: It is sunny.\n');
    const agent = client("console.log(await post('https://api.openai.com/v1/chat/completions', 'Hello'))");
    const ended = await box.reprise(['run', '--intercept', '--script', 'script.yaml', '--', ...agent], {
      env: OFFLINE,
    });
    expect(ended).toMatchObject({ code: 0, stdout: expect.stringContaining('It is sunny.') });
  });

  test('a scripted MCP server answers over stdio', async () => {
    const box = await project();
    box.write('shop.yaml', 'mcp: { shop: { tools: { stock: { text: One left. } } } }');
    const args = ['mcp', 'shop', '--script', 'shop.yaml'];
    const { call } = await connect('v2', new SDKS.v2.Stdio({ command: command(), args, cwd: box.cwd, env: box.env }));
    expect(await call('stock')).toBe('One left.');
  });

  test('it records into Redis, and gives metrics', async () => {
    const [box, redis] = await Promise.all([project(echo), startRedis()]);
    const proxy = await box.serve('auto', ['--store', redis.url]);
    await ask(proxy, chat('Hello'));
    expect(await (await fetch(`${proxy.url}/metrics`)).text()).toMatch(/^reprise_.*recorded.* 1$/m);
    expect((await proxy.stop()).code).toBe(0);
    expect(redis.written()).toContain('re: Hello');
  });

  test.each(['http/json', 'http/protobuf'])('it sends traces as %s', async (OTEL_EXPORTER_OTLP_PROTOCOL) => {
    const [box, collector] = await Promise.all([project(echo), startCollector({ OTEL_EXPORTER_OTLP_PROTOCOL })]);
    await box.reprise(['run', '--', ...AGENT], { env: collector.env });
    expect(collector.seen.map(({ body }) => body).join()).toContain('gpt-4o');
    expect(collector.seen[0].headers['content-type']).toContain(path.basename(OTEL_EXPORTER_OTLP_PROTOCOL));
  });

  test("it signs a call to Bedrock with a profile's keys, and records the event stream", async () => {
    const box = await project(cloud);
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret } = KEYS;
    const keys = box.write('credentials', `[work]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n`);
    const env = { AWS_SHARED_CREDENTIALS_FILE: keys, AWS_PROFILE: 'work', AWS_REGION: 'eu-west-3' };
    const proxy = await box.serve('auto', [], { env });
    const messages = [{ role: 'user', content: [{ text: 'Hi' }] }];
    const scope = 'reprise-dummy-key/20260101/eu-west-3/bedrock/aws4_request';
    const headers = { authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0` };
    await ask(proxy, { messages }, { path: '/bedrock/model/nova/converse-stream', headers });
    await proxy.stop();
    expect(verified(box.upstream.seen[0])).toContain(`${id}/`);
    expect(Object.values(box.files()).join()).toContain('"Hello"');
  });
}
