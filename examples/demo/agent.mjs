// A support agent with one tool. It knows nothing of Reprise: the SDK takes its base URL from OPENAI_BASE_URL.
import OpenAI from 'openai';

const MOST_TURNS = 5;
const ORDERS = { 1042: { item: 'blue teapot', status: 'shipped', arrives: 'Friday' } };

const tools = [
  {
    type: 'function',
    function: {
      name: 'get_order',
      description: 'Look up an order by its number',
      parameters: { type: 'object', properties: { number: { type: 'integer' } }, required: ['number'] },
    },
  },
];
const handlers = { get_order: ({ number }) => ORDERS[number] ?? { error: 'no such order' } };

const question = process.argv[2] ?? 'Where is my order 1042?';
const messages = [
  { role: 'system', content: 'You are the support agent of a tea shop. Answer in one sentence.' },
  { role: 'user', content: question },
];

const settings = { model: 'SmolLM2-1.7B-Instruct', temperature: 0, stream_options: { include_usage: true } };
const openai = new OpenAI();
console.log(`user       ${question}`);
for (let turn = 0; turn < MOST_TURNS; turn++) {
  const stream = openai.chat.completions.stream({ ...settings, tools, messages });
  const { content, tool_calls: calls } = await stream.finalMessage().catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
  if (!calls?.length) {
    console.log(`assistant  ${content}`);
    break;
  }
  messages.push({ role: 'assistant', content, tool_calls: calls });
  for (const { id, function: call } of calls) {
    const result = JSON.stringify(handlers[call.name](JSON.parse(call.arguments)));
    console.log(`tool       ${call.name}(${call.arguments}) → ${result}`);
    messages.push({ role: 'tool', tool_call_id: id, content: result });
  }
}
