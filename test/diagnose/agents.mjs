// One agent's requests in each dialect, and the steps that the diagnosis tests share.
import { summaryText } from '../../src/app/index.ts';
import { ControlClient } from '../../src/testing/client.ts';
import { ask, completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const asText = (result) => (typeof result === 'string' ? result : JSON.stringify(result));

const chatLike = ({ system, tools, question, results, args, model }) => ({
  model,
  tools: tools.map((tool) => ({ type: 'function', function: tool })),
  messages: [
    ...(system ? [{ role: 'system', content: system }] : []),
    { role: 'user', content: question },
    ...results.flatMap((result, n) => [
      { role: 'assistant', tool_calls: [{ id: `c${n}`, function: { name: 'lookup', arguments: asText(args) } }] },
      { role: 'tool', tool_call_id: `c${n}`, content: asText(result) },
    ]),
  ],
});

const responses = ({ system, tools, question, results, args, model }) => ({
  model,
  instructions: system,
  tools: tools.map((tool) => ({ type: 'function', ...tool })),
  input: [
    { role: 'user', content: question },
    ...results.flatMap((result, n) => [
      { type: 'function_call', call_id: `c${n}`, name: 'lookup', arguments: asText(args) },
      { type: 'function_call_output', call_id: `c${n}`, output: asText(result) },
    ]),
  ],
});

const anthropic = ({ system, tools, question, results, args, model }) => ({
  model,
  system: system && [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
  tools,
  messages: [
    { role: 'user', content: question },
    ...results.flatMap((result, n) => [
      { role: 'assistant', content: [{ type: 'tool_use', id: `c${n}`, name: 'lookup', input: args }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: `c${n}`, content: asText(result) }] },
    ]),
  ],
});

const gemini = ({ system, tools, question, results, args }) => ({
  systemInstruction: system && { parts: [{ text: system }] },
  tools: [{ functionDeclarations: tools }],
  contents: [
    { role: 'user', parts: [{ text: question }] },
    ...results.flatMap((output) => [
      { role: 'model', parts: [{ functionCall: { name: 'lookup', args } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'lookup', response: { output } } }] },
    ]),
  ],
});

const bedrock = ({ system, tools, question, results, args }) => ({
  system: system && [{ text: system }],
  toolConfig: { tools: tools.map((toolSpec) => ({ toolSpec })) },
  messages: [
    { role: 'user', content: [{ text: question }] },
    ...results.flatMap((result, n) => [
      { role: 'assistant', content: [{ toolUse: { toolUseId: `c${n}`, name: 'lookup', input: args } }] },
      { role: 'user', content: [{ toolResult: { toolUseId: `c${n}`, content: [{ text: asText(result) }] } }] },
    ]),
  ],
});

export const AGENTS = [
  { name: 'OpenAI chat', path: '/openai/v1/chat/completions', body: chatLike },
  { name: 'Responses', path: '/openai/v1/responses', body: responses },
  { name: 'Anthropic', path: '/anthropic/v1/messages', body: anthropic },
  { name: 'Gemini', path: '/gemini/v1beta/models/MODEL:generateContent', body: gemini },
  { name: 'Bedrock', path: '/bedrock/model/MODEL/converse', body: bedrock },
  { name: 'Ollama', path: '/ollama/api/chat', body: chatLike },
  { name: 'Cohere', path: '/cohere/v2/chat', body: chatLike },
];

export const LOOKUP = { name: 'lookup', description: 'Look up a coupon', parameters: { properties: { code: {} } } };
export const PAY = { name: 'pay', description: 'Pay for the cart' };
const USUAL = {
  model: 'small',
  system: 'You run a shop.',
  tools: [LOOKUP, PAY],
  question: 'Apply coupon SAVE10',
  args: { code: 'SAVE10' },
  results: ['10% off', 'applied'],
};

/** Sends each turn until one misses, as an agent does. Gives the answers, with `missed` for that one. */
export async function converse(proxy, { path, body }, change = {}, cassette = 'default') {
  const script = { ...USUAL, ...change };
  const answers = [];
  for (let turn = 0; turn <= script.results.length && !answers.includes('missed'); turn++) {
    const request = { ...body({ ...script, results: script.results.slice(0, turn) }), ...script.extra };
    const reply = await ask(proxy, request, {
      path: `${cassette ? `/c/${cassette}` : ''}${path.replace('MODEL', script.model)}`,
    });
    answers.push(reply.outcome === 'missed' ? 'missed' : reply.said);
  }
  return answers;
}

/** A sandbox whose upstream numbers its answers. */
export async function shop() {
  const box = await sandbox((_, response) => sendJson(response, completion(`answer ${box.upstream.seen.length}`)));
  return Object.assign(box, {
    /** One take, in which the agent has each conversation in turn. */
    async run(mode, agent, changes = [{}], options = {}) {
      const proxy = await box.open(mode, options);
      const answers = [];
      for (const change of changes) answers.push(await converse(proxy, agent, change, change.cassette));
      const report = await proxy.stop();
      return { answers, report, text: summaryText(report, 'RECORD') };
    },
    /** As `run`, in the take of a test that has a cassette of its own. */
    async runOwn(mode, agent, changes = [{}], options = {}) {
      const proxy = await box.open(mode, options);
      const take = await new ControlClient(proxy.url).open({
        cassette: 'shop/pays',
        test: { file: 'shop', title: 'pays' },
      });
      const answers = [];
      for (const change of changes) answers.push(await converse(take, agent, change, null));
      await take.close();
      return { answers, report: await proxy.stop() };
    },
  });
}
