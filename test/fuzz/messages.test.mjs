import fc from 'fast-check';
import { expect } from 'vitest';
import { dialectOf } from '../../src/dialects/choose.ts';
import { modelOf, stepsOf, tokensOf, toolsOf } from '../../src/dialects/conversation.ts';
import { socketApiOf } from '../../src/dialects/sockets.ts';
import { StreamWatch } from '../../src/dialects/stream-watch.ts';
import { parseTrajectory, printTrajectory } from '../../src/store/cassette/format.ts';
import { LINE_KIND } from '../../src/transports/mcp/stdio/protocol.ts';
import { eventsOf } from '../../src/wire/event.ts';
import { Framer } from '../../src/wire/framer.ts';
import { ReplyText } from '../../src/wire/reply-text.ts';
import { ask, completion, sendJson } from '../support/chat.mjs';
import { bytesOf, REPLIES, STREAMS } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { damaged, fuzz, mutated } from './support.mjs';

const ANSWER = { text: 'Hello', calls: [['look', { at: 1 }]], size: 9 };

function eventsIn(path, sent) {
  const framer = new Framer(sent.type, path);
  framer.push(bytesOf(sent), 0);
  framer.end(0);
  return eventsOf(framer.body()).flatMap(({ data }) => data ?? []);
}

const CHAT = '/v1/chat/completions';
const WHOLE = {
  chat: CHAT,
  responses: '/v1/responses',
  anthropic: '/v1/messages',
  gemini: '/models/m:generateContent',
};
const ANSWERS = [
  ...STREAMS.map(({ path, reply }) => [path.split('?')[0], eventsIn(path, reply(ANSWER))]),
  ...Object.entries(WHOLE).map(([name, path]) => [path, eventsIn(path, REPLIES[name](ANSWER))]),
];
const anyOf = (rows) =>
  fc.constantFrom(...rows).chain(([path, value]) => fc.tuple(fc.constant(path), mutated(fc.constant(value))));

fuzz('events of any shape give a recording that a cassette can hold', 400, () => [
  anyOf(ANSWERS),
  ([path, events]) => {
    const request = { method: 'POST', route: 'r', path, body: {} };
    const frames = events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
    const reply = { status: 200, headers: {}, framing: 'sse', frames };
    new StreamWatch(dialectOf(request), request).see('sse', frames);
    ReplyText.of(reply, true).all();
    for (const event of events) socketApiOf('/v1/realtime').turnSignal(event);
    const recording = {
      id: 'a',
      world: { now: 0, takeStart: 0, utcOffset: 0, folders: {} },
      request: { ...request, query: '', headers: {}, form: 'json' },
      reply: { ...reply, times: frames.map(() => 0) },
      tokens: tokensOf({ request, reply }),
    };
    expect(parseTrajectory(Buffer.from(printTrajectory([recording])))[0].reply.frames).toEqual(frames);
  },
]);

const text = [{ type: 'text', text: 'Hi in /tmp/a' }];
const toolCall = { id: 'call_1', type: 'function', function: { name: 'look', arguments: '{}' } };
const messages = (said, result) => [
  { role: 'user', content: text },
  { role: 'assistant', ...said },
  { role: 'user', ...result },
];
const chatBody = {
  model: 'm',
  tools: [{ function: { name: 'look' } }],
  messages: messages({ tool_calls: [toolCall] }, { role: 'tool', tool_call_id: 'call_1', content: 'ok' }),
};
const REQUESTS = [
  ...[`/openai${CHAT}`, '/ollama/api/chat', '/cohere/v2/chat'].map((path) => [path, chatBody]),
  [
    '/openai/v1/responses',
    {
      instructions: 'Be brief',
      tools: [{ type: 'mcp', authorization: 'a', headers: { a: 'b' } }],
      input: messages(
        { type: 'function_call', call_id: 'c', name: 'look', arguments: '{}' },
        { type: 'function_call_output', call_id: 'c', output: 'ok' },
      ),
    },
  ],
  [
    '/anthropic/v1/messages',
    {
      system: text,
      messages: messages(
        { content: [{ type: 'tool_use', id: 'c', name: 'look', input: {} }] },
        { content: [{ type: 'tool_result', tool_use_id: 'c', content: text, cache_control: {} }] },
      ),
    },
  ],
  [
    '/gemini/v1beta/models/m:generateContent',
    {
      systemInstruction: { parts: text },
      tools: [{ functionDeclarations: [{ name: 'look' }] }],
      contents: [
        { parts: [{ functionCall: { id: 'c', name: 'look', args: {} } }] },
        { parts: [{ functionResponse: { id: 'c', name: 'look', response: {} } }] },
      ],
    },
  ],
  [
    '/bedrock/model/m/converse',
    {
      toolConfig: { tools: [{ toolSpec: { name: 'look' } }] },
      messages: messages(
        { content: [{ toolUse: { toolUseId: 'c', name: 'look', input: {} } }] },
        { content: [{ toolResult: { toolUseId: 'c', content: text } }] },
      ),
    },
  ],
];

fuzz('a request of any shape is recorded, replayed or explained', 40, async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Fine')));
  let count = 0;
  const proxy = await box.open('auto');
  const control = (rest, body, method) => ask(proxy, body, { path: `/_reprise/takes${rest}`, method });
  return [
    anyOf(REQUESTS),
    async ([path, body]) => {
      const request = { method: 'POST', route: 'r', path, headers: {}, body };
      for (const read of [stepsOf, toolsOf, modelOf]) read(request);
      const cassette = `case ${count++}`;
      expect((await ask(proxy, body, { path: `/c/${cassette}${path}` })).outcome).toBe('recorded');
      const { id } = (await control('', { cassette, mode: 'replay' })).json;
      expect((await ask(proxy, body, { path: `/t/${id}${path}` })).outcome).toBe('replayed');
      const [, original] = REQUESTS.find(([each]) => each === path);
      expect((await ask(proxy, original, { path: `/t/${id}${path}` })).outcome).toBe('missed');
      const { status, text } = await control(`/${id}/trajectory`, undefined, 'GET');
      expect(status, text).toBe(200);
      expect((await control(`/${id}`, {}, 'DELETE')).json.errors).toEqual([]);
    },
  ];
});

const LINES = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a' } },
  },
  { id: 2, method: 'tools/call', params: { name: 'look', arguments: { at: 1 }, _meta: { progressToken: 1 } } },
  { method: 'notifications/cancelled', params: { requestId: 2 } },
  { id: 3, result: { roots: [{ uri: 'file:///a' }] } },
].map((message) => ({ jsonrpc: '2.0', ...message }));

fuzz('after any line of an MCP client, the connection still answers', 100, async () => {
  const proxy = await (await sandbox()).open('replay');
  const message = fc.constantFrom(...LINES, LINES);
  const line = fc.oneof(
    mutated(message).map((each) => JSON.stringify(each)),
    damaged(message.map((each) => JSON.stringify(each))).map(String),
  );
  return [
    fc.array(line, { maxLength: 4 }),
    async (lines) => {
      const heard = [];
      const transport = await proxy.standIn('shop', { hear: (said) => heard.push(said) });
      for (const each of [...lines, '{"jsonrpc":"2.0","id":"last","method":"ping"}'])
        transport.hear(LINE_KIND.client + each);
      await expect.poll(() => heard.join(), { interval: 1 }).toContain('"id":"last"');
      transport.close();
      expect(heard.join()).not.toMatch(
        /\[internal\]|Cannot read prop|is not a function|is not iterable|Cannot convert/,
      );
    },
  ];
});
