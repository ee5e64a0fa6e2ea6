// A support agent on a streaming model and an MCP server, and the loopback upstream that plays both.
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, chat, sendJson, system, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

export const CASSETTE = 'support/refunds a broken teapot';
const PROMPT = 'You are the support agent of a tea shop. Check the order and the policy before you refund anything.';
const TOOLS = {
  get_order: ['Look up an order by its number', { item: 'blue teapot', paid: 34.5, delivered: '3 days ago' }],
  search_policy: ['Search the policies', { rule: 'Goods damaged in transit are refunded within 30 days.' }],
  refund: ['Refund an order', { refunded: 34.5, to: 'card' }],
};
const PLAY = [
  { reasoning: 'I should see what was ordered, and when it arrived.', call: ['get_order', { order: 1042 }] },
  { text: 'I am sorry about the teapot. Let me check what we can do.', call: ['search_policy', { query: 'damaged' }] },
  { call: ['refund', { order: 1042, reason: 'damaged' }] },
  { text: 'I have refunded $34.50 to your card. There is no need to send the teapot back.' },
];

async function play({ json, body }, response, beatMs) {
  if (json.jsonrpc) {
    await sleep(beatMs * 2);
    const content = [{ type: 'text', text: JSON.stringify(TOOLS[json.params.name][1]) }];
    return sendJson(response, { jsonrpc: '2.0', id: json.id, result: { content } });
  }
  const turn = json.messages.filter(({ role }) => role === 'assistant').length;
  const { reasoning, text, call } = PLAY[turn];
  const deltas = [
    reasoning && { reasoning_content: reasoning },
    ...(text?.match(/[^.]+\./g) ?? []).map((content) => ({ content })),
    call && {
      tool_calls: [{ index: 0, id: `call_${turn}`, function: { name: call[0], arguments: JSON.stringify(call[1]) } }],
    },
  ].filter(Boolean);
  await sleep(beatMs * (4 + turn));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const delta of deltas) {
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`);
    await sleep(beatMs * 3);
  }
  const usage = { prompt_tokens: Math.round(body.length / 4), completion_tokens: deltas.length * 17 };
  response.end(`data: ${JSON.stringify({ choices: [], usage })}\n\ndata: [DONE]\n\n`);
}

export async function shop(beatMs = 1) {
  const box = await sandbox((request, response) => play(request, response, beatMs));
  box.env.REPRISE_UPSTREAM += `,shop=${box.upstream.url}/mcp`;
  return box;
}

export const opening = () =>
  chat([system(PROMPT), user('The teapot from order 1042 arrived in pieces. Can I get my money back?')], {
    stream: true,
    tools: Object.entries(TOOLS).map(([name, [description]]) => ({
      type: 'function',
      function: { name, description },
    })),
  });

export function reworded() {
  const request = opening();
  request.tools[0].function.description = 'Look up an order by its invoice number';
  return request;
}

export async function runAgent(proxy) {
  const request = opening();
  for (const [turn, { text = null, call }] of PLAY.entries()) {
    await ask(proxy, request);
    if (!call) return;
    const [name, input] = call;
    const message = { jsonrpc: '2.0', id: turn, method: 'tools/call', params: { name, arguments: input } };
    await ask(proxy, message, { path: '/mcp/shop', headers: { accept: 'application/json, text/event-stream' } });
    const id = `call_${turn}`;
    request.messages.push(
      { role: 'assistant', content: text, tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }] },
      { role: 'tool', tool_call_id: id, content: JSON.stringify(TOOLS[name][1]) },
    );
  }
}

export async function recordedShop(beatMs) {
  const box = await shop(beatMs);
  const proxy = await box.open('auto', { cassette: CASSETTE });
  await runAgent(proxy);
  await proxy.stop();
  return box;
}

/** A `reprise run` whose command sends one request. */
export function replayOnce(box, request) {
  box.write('request.json', request);
  box.write(
    'agent.mjs',
    `import { readFileSync } from 'node:fs';
    const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body: readFileSync('request.json') };
    await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', options)).text();`,
  );
  return box.reprise(['run', '--mode', 'replay', '--cassette', CASSETTE, '--', 'node', 'agent.mjs']);
}
