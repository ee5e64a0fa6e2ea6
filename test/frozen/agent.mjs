// Made the recordings in format-1/. It prints every byte that it gets, with names for what differs from run to run.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocket } from 'ws';

const { REPRISE_URL: base, SHOP_API_KEY: key } = process.env;
const [folder, order] = [process.cwd(), randomUUID()];
const got = [];
const note = (name, bytes) =>
  got.push([
    name,
    Buffer.from(bytes)
      .toString('latin1')
      .replaceAll(folder, '<folder>')
      .replaceAll(order, '<order>')
      .replaceAll(key, '<key>'),
  ]);

/** Of MCP only the messages are recorded, and their events are made anew. */
const bytesOf = async (reply) =>
  reply.url.includes('/mcp/') ? String((await reply.text()).match(/^data: .+/gm)) : reply.arrayBuffer();

async function call(path, body, headers) {
  const isJson = body?.constructor === Object;
  const reply = await fetch(base + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${key}`, ...(isJson && { 'content-type': 'application/json' }), ...headers },
    body: isJson ? JSON.stringify(body).replace('"BIG"', '12345678901234567891') : body,
  });
  note(`${path} ${reply.status} ${reply.headers.get('content-type')}`, await bytesOf(reply));
  return reply;
}

const today = new Date().toISOString().slice(0, 10);
const messages = [
  {
    role: 'system',
    content: `You help in a tea shop, and answer in a sentence or two. Today is ${today}. Be kind to all.`,
  },
  { role: 'user', content: `Find order ${order} in ${folder}/orders.csv with the key ${key}` },
];
const chat = {
  model: 'm',
  seed: 'BIG',
  extra: { $same: 'as it looks' },
  response_format: {
    type: 'json_schema',
    json_schema: { name: 'answer', schema: { type: 'object', title: 'An answer' } },
  },
  tools: [{ type: 'function', function: { name: 'look', description: 'Looks up an order by its number in a file' } }],
  messages,
};
await call('/openai/v1/chat/completions', chat);
messages.push({ role: 'assistant', content: 'Found it.' }, { role: 'user', content: 'Where is it now?' });
await call('/openai/v1/chat/completions', { ...chat, stream: true });

const hello = { model: 'm', messages: [{ role: 'user', content: 'Hi' }], stream: true };
await call('/anthropic/v1/messages', hello, { 'anthropic-version': '2023-06-01' });
await call('/ollama/api/chat', hello);
await call('/bedrock/model/anthropic.m/invoke-with-response-stream', hello);
await call('/gemini/v1beta/models/m:streamGenerateContent', { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] });
await call('/openai/v1/audio/speech', { model: 'm', input: 'Hi' });
const form = new FormData();
form.append('purpose', 'vision');
form.append('file', new File([Buffer.of(0x89, 0x50, 0xff, 0)], 'cup.png', { type: 'image/png' }));
await call('/openai/v1/files', form);
await call('/openai/v1/notes', 'Plain words', { 'content-type': 'text/markdown' });
await call('/openai/v1/notes', Buffer.of(0xff, 0xfe, 0), { 'content-type': 'application/octet-stream' });
for (let poll = 0; poll < 2; poll++) await call('/openai/v1/batches/7?b=2&a=1');
await call('/openai/v1/models/gone');

const session = { accept: 'application/json, text/event-stream' };
let id = 0;
const mcp = (method, params) => call('/mcp/notes', { jsonrpc: '2.0', id: ++id, method, params }, session);
const welcome = await mcp('initialize', {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'shop' },
});
session['mcp-session-id'] = welcome.headers.get('mcp-session-id');
await call('/mcp/notes', { jsonrpc: '2.0', method: 'notifications/initialized' }, session);
await mcp('tools/list');
await mcp('tools/call', { name: 'peek', arguments: { key: 'tea' } });
await mcp('tools/call', { name: 'poke', arguments: { key: 'tea', value: 'green' } });
await mcp('tools/call', { name: 'peek', arguments: { key: 'tea' } });

const socket = new WebSocket(`${base}/openai/v1/feed`, ['old', 'new']);
socket.on('message', (data, isBinary) => note(`${socket.protocol} ${isBinary ? 'binary' : 'text'}`, data));
await once(socket, 'open');
socket.send('{"say":"hello"}');
await once(socket, 'message');
socket.send(Buffer.of(1, 2, 0xff));
const [code, reason] = await once(socket, 'close');
note(`close ${code}`, reason);

if (process.argv.includes('--stray')) await call('/ollama/api/chat', { ...hello, model: 'other' });
console.log(JSON.stringify(got, null, 2));
