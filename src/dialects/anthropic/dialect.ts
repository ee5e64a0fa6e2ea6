import {
  at,
  type Json,
  type JsonObject,
  labelOf,
  listAt,
  numberAt,
  textAt,
  updateAt,
  without,
} from '../../core/json.js';
import type { Step } from '../../core/step.js';
import { argumentsOf, errorIf, plainMessage, speakerOf, wordsOf } from '../content.js';
import { type Dialect, idsAt } from '../dialect.js';

function blockStep(block: Json | undefined, speaker: Step['kind']): Step {
  const type = textAt(block, 'type') ?? '';
  if (type.endsWith('tool_use')) {
    return {
      kind: 'call',
      id: textAt(block, 'id'),
      name: textAt(block, 'name'),
      text: argumentsOf(at(block, 'input')),
    };
  }
  if (type.endsWith('tool_result')) {
    const content = at(block, 'content');
    // A tool that Anthropic runs says in its content that it failed.
    const isError = at(block, 'is_error') || at(content, 'error_code') || at(content, 'return_code');
    return { kind: 'result', id: textAt(block, 'tool_use_id'), ...wordsOf(content), ...errorIf(isError) };
  }
  if (type.endsWith('thinking')) return { kind: 'reasoning', text: textAt(block, 'thinking') ?? '' };
  return { kind: speaker, ...wordsOf(block) };
}

function steps(message: Json): Step[] {
  const content = at(message, 'content') ?? [];
  return (Array.isArray(content) ? content : [content]).map((block) => blockStep(block, speakerOf(message)));
}

const INPUT_COUNTS = ['input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'];

export const anthropic: Dialect = {
  name: 'anthropic',
  fields: { system: ['system'], tools: ['tools'], messages: ['messages'] },
  schemas: ['tools.input_schema', 'output_format.schema', 'output_config.format.schema'],
  bookkeeping: ['metadata', 'cache_control'],
  defaults: { tool_choice: { type: 'auto' }, stream: false },
  plain: plainMessage,
  idRole: idsAt({ 'content.id': 'call', 'content.tool_use_id': 'result' }),
  steps,
  splitsText: true,
  citations: ['content.citations', 'content_block.citations', 'delta.citation'],
  withResult: (message, index, text) =>
    updateAt(message, ['content', index], (block) => ({ ...without(block as JsonObject, 'is_error'), content: text })),

  progress({ data }) {
    const type = textAt(data, 'type') ?? '';
    if (type === 'message_stop') return 'complete';
    return /^(?:message_|content_block_|ping$)/.test(type) ? 'more' : undefined;
  },

  read(data, answer) {
    const type = at(data, 'type');
    const key = labelOf(at(data, 'index'));
    const delta = at(data, 'delta');
    if (type === 'content_block_start') {
      const step = blockStep(at(data, 'content_block'), 'assistant');
      answer.add(step.kind === 'call' && step.text === '{}' ? { ...step, text: '' } : step, key);
    } else if (type === 'content_block_delta') {
      const text = textAt(delta, 'text') ?? textAt(delta, 'partial_json') ?? textAt(delta, 'thinking') ?? '';
      answer.add({ kind: 'assistant', text }, key);
    } else if (type === 'content_block_stop') {
      // A call with no arguments has no deltas.
      const last = answer.steps.at(-1);
      if (last?.kind === 'call') last.text ||= '{}';
    } else if (listAt(data, 'content').length) for (const step of steps(data)) answer.add(step);
    answer.finish = textAt(delta ?? data, 'stop_reason') ?? answer.finish;
    const usage = at(data, 'usage') ?? at(data, 'message', 'usage');
    const input = INPUT_COUNTS.reduce((sum, name) => sum + (numberAt(usage, name) ?? 0), 0);
    answer.count(input, numberAt(usage, 'output_tokens'));
  },

  error: (_, __, message) => ({ body: { type: 'error', error: { type: 'invalid_request_error', message } } }),
  // Claude Code answers a 400 by changing the request and trying again a dozen times; it stops at a 424.
  refusalStatus: 424,
};
