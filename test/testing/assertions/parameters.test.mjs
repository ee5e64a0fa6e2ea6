import { expect, test } from 'vitest';
import { AGENTS, LOOKUP } from '../../diagnose/agents.mjs';
import { CHAT, chat } from '../../support/chat.mjs';
import { REPLIES } from '../../support/providers.mjs';
import { openTake } from './takes.mjs';

const PARAMETERS = {
  'OpenAI chat': { temperature: 0, max_tokens: 50, tool_choice: 'auto' },
  Responses: { max_output_tokens: 50, reasoning: { effort: 'low' } },
  Anthropic: { max_tokens: 50, tool_choice: { type: 'any' } },
  Gemini: { generationConfig: { temperature: 0 }, toolConfig: { functionCallingConfig: { mode: 'ANY' } } },
  Bedrock: { inferenceConfig: { maxTokens: 50 }, toolConfig: { toolChoice: { any: {} } } },
  Ollama: { options: { num_predict: 50 }, stream: false },
  Cohere: { p: 0.5 },
};
const REPLY = REPLIES.chat({ text: 'Done.', calls: [] });

test("a model's turn has the parameters of its request, and nothing of the conversation", async () => {
  const { post, trajectory } = await openTake();
  for (const { name, path, body } of AGENTS) {
    const usual = body({ model: 'm', system: 'Sell.', tools: [LOOKUP], question: 'Hi', results: [] });
    const own = PARAMETERS[name];
    await post(
      path,
      { ...usual, ...own, toolConfig: own.toolConfig && { ...usual.toolConfig, ...own.toolConfig } },
      REPLY,
    );
  }
  await post(CHAT, '{"messages":[],"seed":12345678901234567891}', REPLY);
  await post('/openai/v1/embeddings', { input: 'a', dimensions: 3 }, REPLY);
  expect((await trajectory()).turns.map(({ parameters }) => parameters)).toEqual([
    ...Object.values(PARAMETERS),
    { seed: '12345678901234567891' },
    undefined,
  ]);
});

test('a replayed turn has the parameters that are sent now', async () => {
  const { box, take, post } = await openTake();
  await post(CHAT, chat('Hi', { temperature: 0 }), REPLY);
  await take.close();
  const replay = await openTake({ box, mode: 'replay', rules: [{ ignorePath: 'temperature' }] });
  await replay.post(CHAT, chat('Hi', { temperature: 1 }));
  expect((await replay.trajectory()).turns).toMatchObject([{ outcome: 'replayed', parameters: { temperature: 1 } }]);
});
