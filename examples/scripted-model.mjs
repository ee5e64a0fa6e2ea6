// The "model" that the test runners' examples were recorded from: a few rules behind OpenAI's chat API.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export function scriptedCompletion({ messages }) {
  const { role, content } = messages.at(-1);
  const code = /coupon (\w+)/.exec(content)?.[1];
  const message = { role: 'assistant', content: null };
  if (role === 'tool') {
    const { percent } = JSON.parse(content);
    message.content = percent ? `You get ${percent}% off.` : 'That coupon is not valid.';
  } else if (code) {
    const call = { name: 'lookup_coupon', arguments: JSON.stringify({ code }) };
    message.tool_calls = [{ id: `call_${code}`, type: 'function', function: call }];
  } else message.content = content.includes('card') ? 'We take all major cards.' : 'We ship within two days.';
  const choice = { index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' };
  return { id: 'chatcmpl-scripted', object: 'chat.completion', model: 'scripted', choices: [choice] };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(scriptedCompletion(await json(request))));
  }).listen(Number(process.argv[2] ?? 8080), '127.0.0.1');
}
