import { expect, test } from 'vitest';
import { ask, chat, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { dial, socketBox } from '../../transports/websocket/support.mjs';
import { connect } from '../mock-mcp/mcp-clients.mjs';
import { model, startCollector, TRACE, traceparent } from './support.mjs';

const ERROR = 2;
const errorsOf = (spans) => spans.map(({ status, attributes }) => status.code === ERROR && attributes['error.type']);

test('model calls are spans under their take or their caller, with usage, decision and outcome, and no content', async () => {
  const box = await sandbox(model);
  await ask(await box.open('auto'), chat('weather'));
  const collector = await startCollector({
    TRACEPARENT: traceparent('a'),
    OTEL_SERVICE_NAME: 'ci',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=shop',
  });
  const proxy = await box.open('auto', { env: collector.env });
  await ask(proxy, chat('weather'), { headers: { traceparent: traceparent('b'), tracestate: 'shop=1' } });
  await ask(proxy, chat('Hello there', { temperature: 0 }), { headers: { traceparent: 'nonsense' } });
  await ask(proxy, chat('Not sampled'), { headers: { traceparent: traceparent('c', '00') } });
  await proxy.stop();

  const [called, answered, take, ...rest] = collector.spans();
  expect(rest).toEqual([]);
  expect(take).toMatchObject({ name: 'take default', traceId: TRACE, parentSpanId: 'a'.repeat(16) });
  expect(called).toMatchObject({
    name: 'chat gpt-4o',
    parentSpanId: 'b'.repeat(16),
    traceState: 'shop=1',
    links: [{ spanId: take.spanId }],
  });
  expect(called.attributes).toMatchObject({
    'gen_ai.provider.name': 'openai',
    'gen_ai.response.id': 'chatcmpl-1',
    'gen_ai.usage.input_tokens': 11,
    'gen_ai.usage.output_tokens': 7,
    'gen_ai.tool.name': 'weather',
    'reprise.decision': 'tool_call',
    'reprise.outcome': 'replayed',
  });
  expect(answered).toMatchObject({
    parentSpanId: take.spanId,
    attributes: { 'reprise.decision': 'answer', 'reprise.outcome': 'recorded', 'gen_ai.request.temperature': 0 },
  });
  expect(JSON.stringify(collector.spans())).not.toMatch(/Hello there|Oslo/);
  expect(collector.resource()['service.name']).toBe('ci');
  expect(collector.seen[0]).toMatchObject({ url: '/v1/traces', headers: { 'x-team': 'shop' } });
});

test("misses, failures and the provider's errors are errors", async () => {
  const box = await sandbox((_, response) => response.destroy());
  const collector = await startCollector();
  const script = { rules: [{ when: { user: 'busy' }, fault: 'rate-limit' }] };
  const proxy = await box.open('auto', { env: collector.env, script, routeMode: { groq: 'replay' } });
  await ask(proxy, chat('Hi'), { headers: { traceparent: traceparent('b') } });
  await ask(proxy, chat('busy'));
  await ask(proxy, chat('Hi'), { path: '/groq/v1/chat/completions' });
  await proxy.stop();
  expect(errorsOf(collector.spans())).toEqual(['upstream_failed', '429', 'cassette_miss', 'cassette_miss']);
  expect(collector.spans()[0]).toMatchObject({ name: 'chat gpt-4o', parentSpanId: 'b'.repeat(16) });
});

test('content is sent on opt-in, without secrets, and MCP calls join the trace in _meta', async () => {
  const secret = 'hunter2-very-secret-value';
  const box = await sandbox((_, response) => model({ json: chat(secret) }, response));
  const collector = await startCollector({
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
    SHOP_SECRET: secret,
  });
  const script = { mcp: { shop: { tools: { stock: { text: `None for ${secret}`, isError: true } } } } };
  const proxy = await box.open('auto', { env: collector.env, script });
  await ask(proxy, chat(`Use ${secret}`, { model: secret }));
  const { client } = await connect('v1', proxy.mcpTransport('shop'));
  await client.callTool({
    name: 'stock',
    arguments: { item: `tea ${secret}` },
    _meta: { traceparent: traceparent('d') },
  });
  await proxy.stop();

  const spans = collector.spans();
  const { attributes } = spans[0];
  expect(JSON.parse(attributes['gen_ai.input.messages'])).toEqual([
    { role: 'user', parts: [{ type: 'text', content: expect.stringMatching(/^Use REDACTED__/) }] },
  ]);
  expect(attributes['gen_ai.output.messages']).toContain('re: REDACTED__');
  expect(spans.find(({ name }) => name === 'tools/call stock')).toMatchObject({
    traceId: TRACE,
    parentSpanId: 'd'.repeat(16),
    attributes: {
      'mcp.method.name': 'tools/call',
      'gen_ai.tool.name': 'stock',
      'error.type': 'tool_error',
      'gen_ai.tool.call.arguments': expect.stringContaining('tea REDACTED__'),
      'gen_ai.tool.call.result': expect.stringContaining('None for REDACTED__'),
    },
  });
  expect(JSON.stringify(spans)).not.toContain(secret);
});

test("a socket's turn is a model call, recorded or replayed", async () => {
  const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi' }] }];
  const response = { id: 'resp_1', status: 'completed', output, usage: { input_tokens: 5, output_tokens: 2 } };
  const box = await socketBox((socket) => socket.hear(() => socket.say({ type: 'response.completed', response })));
  for (const [mode, outcome] of [
    ['record', 'recorded'],
    ['replay', 'replayed'],
  ]) {
    const collector = await startCollector();
    const proxy = await box.open(mode, { env: collector.env });
    await (await dial(proxy, '/openai/v1/responses')).turn('Hello');
    await proxy.stop();
    expect(collector.spans().map(({ name }) => name)).toEqual(['WS openai', 'chat m', 'take default']);
    expect(collector.spans()[1].attributes).toMatchObject({
      'reprise.outcome': outcome,
      'gen_ai.usage.input_tokens': 5,
      'reprise.decision': 'answer',
    });
  }
});

test.each([
  ['is down', ({ server }) => server.close(), {}, /ECONNREFUSED/],
  [
    'never answers',
    (collector) => Object.assign(collector, { answer() {} }),
    { OTEL_EXPORTER_OTLP_TIMEOUT: '200' },
    /not sent/,
  ],
  [
    'rejects some spans',
    (collector) =>
      Object.assign(collector, {
        answer: (_, response) => sendJson(response, { partialSuccess: { rejectedSpans: 1, errorMessage: 'too old' } }),
      }),
    {},
    /not sent.*too old/,
  ],
  [
    'speaks gRPC',
    () => {},
    { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' },
    /No traces are sent: set OTEL_EXPORTER_OTLP_PROTOCOL/,
  ],
])('a run passes, with one warning, if the collector %s', async (_, prepare, env, warning) => {
  const box = await sandbox(model);
  const collector = await startCollector(env);
  prepare(collector);
  const agent = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: '${JSON.stringify(chat('Hi'))}' })`;
  const { code, stderr } = await box.reprise(['run', '--mode', 'auto', '--', process.execPath, '-e', agent], {
    env: collector.env,
  });
  expect([code, stderr.split('\n').filter((line) => /spans|traces/.test(line))]).toEqual([
    0,
    [expect.stringMatching(warning)],
  ]);
});

test.each([{ OTEL_SDK_DISABLED: 'true' }, { OTEL_TRACES_EXPORTER: 'none' }, { OTEL_TRACES_SAMPLER: 'always_off' }])(
  'nothing is sent with %j',
  async (env) => {
    const collector = await startCollector(env);
    const proxy = await (await sandbox(model)).open('auto', { env: collector.env });
    await ask(proxy, chat('Hi'));
    await proxy.stop();
    expect(collector.seen).toEqual([]);
  },
);

test.each([
  '/anthropic/v1/messages/count_tokens',
  '/openai/v1/responses/input_tokens',
  '/gemini/v1beta/models/gemini-2.5-pro:countTokens',
  '/vertex/v1/projects/p/locations/global/publishers/anthropic/models/count-tokens:rawPredict',
])('a count of tokens at %s is no call to a model', async (path) => {
  const box = await sandbox((_, response) => response.end('{"input_tokens":3}'));
  const collector = await startCollector();
  const proxy = await box.open('auto', { env: collector.env });
  await ask(proxy, chat('Hi'), { path });
  await proxy.stop();
  expect(collector.spans()[0].name).toBe(`POST ${path.split('/')[1]}`);
});

test("Vertex's predictions by an embedding model are embeddings", async () => {
  const box = await sandbox((_, response) => sendJson(response, { predictions: [] }));
  const collector = await startCollector();
  const proxy = await box.open('auto', { env: collector.env });
  const path = '/vertex/v1/projects/p/locations/global/publishers/google/models/text-embedding-005:predict';
  await ask(proxy, { instances: [{ content: 'Hi' }] }, { path });
  await proxy.stop();
  expect(collector.spans()[0].name).toBe('embeddings text-embedding-005');
});
