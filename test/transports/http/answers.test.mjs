import { expect, test } from 'vitest';
import { answerOf } from '../../../src/dialects/conversation.ts';
import { parseTrajectory } from '../../../src/store/cassette/format.ts';
import { ask } from '../../support/chat.mjs';
import { data, STREAMS, send, sse } from '../../support/providers.mjs';
import { sandbox } from '../../support/sandbox.mjs';

async function stored(path, body, reply) {
  const box = await sandbox((_, response) => send(response, reply));
  const proxy = await box.open('auto');
  await ask(proxy, body, { path });
  await proxy.stop();
  const [recording] = parseTrajectory(Buffer.from(Object.values(box.files())[0]));
  const steps = answerOf(recording).steps.map(
    ({ kind, name, text }) => `${kind}: ${kind === 'call' ? `${name} ` : ''}${text}`,
  );
  return { steps, tokens: recording.tokens };
}

test.each(STREAMS)('$name: the answer is read from its recording, with its usage', async ({ path, body, reply }) => {
  const calls = Object.entries({ open: { id: 'one' }, close: {} });
  const { steps, tokens } = await stored(path, body, reply({ text: 'Opening it.', calls }));
  expect(steps.slice(-3)).toEqual(['assistant: Opening it.', 'call: open {"id":"one"}', 'call: close {}']);
  expect(tokens).toEqual({ input: 11, output: 7 });
});

const usage = { prompt_tokens: 11, completion_tokens: 7 };
const delta = (value) => ({ choices: [{ delta: value, finish_reason: 'stop' }], usage });
const call = (name) => ({ index: 0, function: { name, arguments: '{"a":1}' } });
const metrics = { 'amazon-bedrock-invocationMetrics': { inputTokenCount: 11, outputTokenCount: 7 } };
const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] };
const HI = ['assistant: Hi'];

test.each([
  [
    'thinking blocks',
    '/mistral/v1/chat/completions',
    [delta({ content: [thinking] }), delta({ content: 'Hi' })],
    ['reasoning: Hm', ...HI],
  ],
  [
    'calls that share an index',
    '/openai/v1/chat/completions',
    [delta({ tool_calls: [call('a'), call('b')] })],
    ['call: a {"a":1}', 'call: b {"a":1}'],
  ],
  [
    'reasoning counted in the total',
    '/xai/v1/chat/completions',
    [{ ...delta({ content: 'Hi' }), usage: { ...usage, completion_tokens: 1, total_tokens: 18 } }],
    HI,
  ],
  ["OpenAI's shape at Cohere's path", '/openai/v1/chat', [delta({ content: 'Hi' })], HI],
  ['Titan', '/bedrock/model/amazon.titan/invoke', [{ outputText: 'Hi', ...metrics }], HI],
  ['Nova', '/bedrock/model/amazon.nova/invoke', [{ contentBlockDelta: { delta: { text: 'Hi' } } }, metrics], HI],
  [
    'cached tokens',
    '/bedrock/model/m/converse',
    [{ usage: { inputTokens: 1, cacheReadInputTokens: 10, outputTokens: 7 } }],
    [],
  ],
  [
    'code that Gemini runs',
    '/gemini/v1beta/models/m:generateContent',
    [
      {
        candidates: [
          {
            content: { parts: [{ executableCode: { code: '1' } }, { codeExecutionResult: { output: '1' } }] },
            finishReason: 'STOP',
          },
        ],
        usageMetadata: { promptTokenCount: 1, toolUsePromptTokenCount: 10, candidatesTokenCount: 7 },
      },
    ],
    ['call: code_execution {"code":"1"}', 'result: 1'],
  ],
])('the answer and usage of %s', async (_, path, events, steps) => {
  expect(await stored(path, {}, sse(events.map(data)))).toEqual({ steps, tokens: { input: 11, output: 7 } });
});
