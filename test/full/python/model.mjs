// Serves a scripted model on a loopback port while a command runs. Usage: model.mjs PORT COMMAND...
// The model asks to read the file that the question names, and then quotes the result.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { sendJson } from '../../support/chat.mjs';

const textOf = (content) => (typeof content === 'string' ? content : textOf(content[0].text ?? content[0].content));
/** Short enough to cut every path. */
const pieces = (text) => text.match(/.{1,7}/gs);

function openai({ model }, { input, text }) {
  const head = { id: 'chatcmpl-1', created: 1, model };
  const call = (args) => ({ id: 'call_1', type: 'function', function: { name: 'read_file', arguments: args } });
  const finish_reason = input ? 'tool_calls' : 'stop';
  const message = { role: 'assistant', content: text ?? null, tool_calls: input && [call(input)] };
  const deltas = [
    { role: 'assistant', tool_calls: input && [{ index: 0, ...call('') }] },
    ...pieces(input ?? text).map((piece) =>
      input ? { tool_calls: [{ index: 0, function: { arguments: piece } }] } : { content: piece },
    ),
  ];
  const chunks = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason }].map((choice) =>
    JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, ...choice }] }),
  );
  return {
    whole: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }] },
    events: [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`),
  };
}

function anthropic({ model }, { input, text }) {
  const usage = { input_tokens: 11, output_tokens: 7 };
  const head = { id: 'msg_1', type: 'message', role: 'assistant', model, usage };
  const stop_reason = input ? 'tool_use' : 'end_turn';
  const empty = input ? { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: {} } : { type: 'text', text: '' };
  const events = [
    { type: 'message_start', message: { ...head, content: [] } },
    { type: 'content_block_start', index: 0, content_block: empty },
    ...pieces(input ?? text).map((piece) => ({
      type: 'content_block_delta',
      index: 0,
      delta: input ? { type: 'input_json_delta', partial_json: piece } : { type: 'text_delta', text: piece },
    })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
  return {
    whole: { ...head, stop_reason, content: [{ ...empty, ...(input ? { input: JSON.parse(input) } : { text }) }] },
    events: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),
  };
}

const server = createServer(async (request, response) => {
  const body = await json(request);
  const last = textOf(body.messages.at(-1).content);
  const answer =
    body.messages.length === 1
      ? { input: JSON.stringify({ path: /\/\S+/.exec(last)[0] }) }
      : { text: `It says: ${last}` };
  const { whole, events } = (request.url.includes('/messages') ? anthropic : openai)(body, answer);
  if (body.stream) response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  else sendJson(response, whole);
});

const [port, program, ...words] = process.argv.slice(2);
await once(server.listen(Number(port), '127.0.0.1'), 'listening');
const [code] = await once(spawn(program, words, { stdio: 'inherit' }), 'exit');
process.exit(code ?? 1);
