import { at, type Json, type JsonObject, labelOf, numberAt, textAt, updateAt, without } from '../../core/json.js';
import type { Answer, Step } from '../../core/step.js';
import { argumentsOf, errorIf, speakerOf, wordsOf } from '../content.js';
import { type Dialect, idsAt } from '../dialect.js';
import { fullTextOf } from '../full-text.js';
import { openaiChat } from '../openai-chat/dialect.js';

/** Reads a whole block, the start of one, or a delta. */
function blockStep(block: Json, speaker: Step['kind']): Step {
  const { toolUse, toolResult, reasoningContent } = Object(block) as Record<string, Json | undefined>;
  const id = textAt(toolUse ?? toolResult, 'toolUseId');
  if (toolUse) return { kind: 'call', id, name: textAt(toolUse, 'name'), text: argumentsOf(at(toolUse, 'input')) };
  // In a delta, a result is only a list of blocks.
  if (Array.isArray(toolResult)) return { kind: 'result', text: '', full: fullTextOf(toolResult) };
  if (toolResult)
    return {
      kind: 'result',
      id,
      ...wordsOf(at(toolResult, 'content')),
      ...errorIf(at(toolResult, 'status') === 'error'),
    };
  if (!reasoningContent) return { kind: speaker, ...wordsOf(at(block, 'citation') ? '' : block) };
  return { kind: 'reasoning', text: textAt(at(reasoningContent, 'reasoningText') ?? reasoningContent, 'text') ?? '' };
}

function steps(message: Json): Step[] {
  const content = at(message, 'content');
  if (!Array.isArray(content)) return openaiChat.steps(message);
  return content.map((block) => blockStep(block, speakerOf(message)));
}

function withResult(message: Json, index: number, text: string): Json {
  if (!Array.isArray(at(message, 'content'))) return updateAt(message, ['content'], () => text);
  return updateAt(message, ['content', index, 'toolResult'], (result) => ({
    ...without(result as JsonObject, 'status'),
    content: [{ text }],
  }));
}

/** Where InvokeModel's replies have their text: Titan streamed and whole, Llama, Mistral, Cohere, AI21. */
const INVOKED_TEXT = [
  ['outputText'],
  ['results', 0, 'outputText'],
  ['generation'],
  ['outputs', 0, 'text'],
  ['generations', 0, 'text'],
  ['completions', 0, 'data', 'text'],
];
const INPUT_COUNTS = ['inputTokens', 'cacheReadInputTokens', 'cacheWriteInputTokens'];

function readInvoked(data: Json, answer: Answer): void {
  if (at(data, 'choices')) openaiChat.read(data, answer);
  const text = INVOKED_TEXT.map((path) => textAt(data, ...path)).find(Boolean);
  if (text) answer.add({ kind: 'assistant', text }, 'text');
  answer.count(numberAt(data, 'inputTextTokenCount'), numberAt(data, 'results', 0, 'tokenCount'));
  answer.count(numberAt(data, 'prompt_token_count'), numberAt(data, 'generation_token_count'));
  const metrics = at(data, 'amazon-bedrock-invocationMetrics');
  answer.count(numberAt(metrics, 'inputTokenCount'), numberAt(metrics, 'outputTokenCount'));
}

/** Bedrock's Converse API, and InvokeModel for models other than Anthropic's. */
export const bedrock: Dialect = {
  name: 'bedrock',
  fields: { system: ['system'], tools: ['toolConfig'], messages: ['messages', 'prompt', 'inputText'] },
  schemas: ['toolConfig.tools.toolSpec.inputSchema.json', ...(openaiChat.schemas ?? [])],
  bookkeeping: ['requestMetadata'],
  defaults: { inferenceConfig: {} },
  framingSuffix: /-stream$/,
  plain: openaiChat.plain,
  idRole: idsAt({ 'content.toolUse.toolUseId': 'call', 'content.toolResult.toolUseId': 'result' }),
  steps,
  splitsText: true,
  citations: ['delta.citation', 'output.message.content.citationsContent.citations'].flatMap((path) => [
    path,
    `${path}.location.web`,
    `${path}.sourceContent`,
  ]),
  endingDetails: [
    ...['completionReason', 'results.completionReason', 'stop_reason', 'outputs.stop_reason'],
    ...['generations.finish_reason', 'completions.finishReason.reason'],
    ...['amazon-bedrock-guardrailAction', 'amazon-bedrock-trace.guardrail', 'trace.guardrail'],
  ],
  withResult,

  progress({ name = '' }) {
    if (name === 'messageStop') return 'complete';
    return /^(?:messageStart|contentBlock)/.test(name) ? 'more' : undefined;
  },

  read(event, answer) {
    readInvoked(event, answer);
    // Through InvokeModel, Nova sends Converse's events, each under its name.
    const data = at(event, 'contentBlockDelta') ?? at(event, 'contentBlockStart') ?? at(event, 'messageStop') ?? event;
    const block = at(data, 'start') ?? at(data, 'delta');
    if (block) answer.add(blockStep(block, 'assistant'), labelOf(at(data, 'contentBlockIndex')));
    for (const step of steps(at(data, 'output', 'message') ?? null)) answer.add(step);
    answer.finish = textAt(data, 'stopReason') ?? answer.finish;
    const input = INPUT_COUNTS.reduce((sum, name) => sum + (numberAt(data, 'usage', name) ?? 0), 0);
    answer.count(input, numberAt(data, 'usage', 'outputTokens'));
  },

  error: (_, __, message) => ({ body: { message }, headers: { 'x-amzn-errortype': 'ValidationException' } }),
};
