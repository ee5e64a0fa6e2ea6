import { at, type Json, listAt, numberAt, textAt } from '../core/json.js';
import type { Step } from '../core/step.js';
import { argumentsOf, plainMessage, speakerOf, textOf } from './content.js';
import { type Dialect, idsAt } from './dialect.js';

/** Reads a whole block, the start of one, or a delta. */
function blockStep(block: Json, speaker: Step['kind']): Step {
  const { toolUse, toolResult, reasoningContent } = Object(block) as Record<string, Json | undefined>;
  const id = textAt(toolUse ?? toolResult, 'toolUseId');
  if (toolUse) return { kind: 'call', id, name: textAt(toolUse, 'name'), text: argumentsOf(at(toolUse, 'input')) };
  if (toolResult) return { kind: 'result', id, text: textOf(at(toolResult, 'content')) };
  if (!reasoningContent) return { kind: speaker, text: at(block, 'citation') ? '' : textOf(block) };
  return { kind: 'reasoning', text: textAt(at(reasoningContent, 'reasoningText') ?? reasoningContent, 'text') ?? '' };
}

const steps = (message: Json): Step[] =>
  listAt(message, 'content').map((block) => blockStep(block, speakerOf(message)));

/** Bedrock's Converse API. */
export const bedrock: Dialect = {
  name: 'bedrock',
  fields: { system: ['system'], tools: ['toolConfig'], messages: ['messages', 'prompt', 'inputText'] },
  bookkeeping: ['requestMetadata'],
  defaults: { inferenceConfig: {} },
  plain: plainMessage,
  idRole: idsAt({ 'content.toolUse.toolUseId': 'call', 'content.toolResult.toolUseId': 'result' }),
  steps,

  progress({ name = '' }) {
    if (name === 'messageStop') return 'complete';
    return /^(?:messageStart|contentBlock)/.test(name) ? 'more' : undefined;
  },

  read(data, answer) {
    const block = at(data, 'start') ?? at(data, 'delta');
    if (block) answer.add(blockStep(block, 'assistant'), String(at(data, 'contentBlockIndex')));
    for (const step of steps(at(data, 'output', 'message') ?? null)) answer.add(step);
    answer.finish = textAt(data, 'stopReason') ?? answer.finish;
    answer.count(numberAt(data, 'usage', 'inputTokens'), numberAt(data, 'usage', 'outputTokens'));
  },

  error: (_, __, message) => ({ body: { message }, headers: { 'x-amzn-errortype': 'ValidationException' } }),
};
