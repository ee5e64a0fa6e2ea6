import { at, labelOf, listAt, numberAt, textAt } from '../../core/json.js';
import type { Dialect } from '../dialect.js';
import { callOf, openaiChat } from '../openai-chat/dialect.js';

const EVENT = /^(?:(?:message|content|tool-plan|tool-call|citation)-(?:start|delta|end)|stream-start|text-generation)$/;

/** Cohere's chat, versions 1 and 2. Other vendors answer at the same path in OpenAI's shape. */
export const cohere: Dialect = {
  ...openaiChat,
  name: 'cohere',
  fields: { system: ['preamble'], tools: ['tools'], messages: ['messages', 'chat_history', 'message', 'prompt'] },
  schemas: ['tools.function.parameters', 'response_format.json_schema', 'response_format.schema'],
  bookkeeping: [],
  defaults: { stream: false },

  progress(event, request, finished) {
    const { data } = event;
    if (!data || at(data, 'choices')) return openaiChat.progress(event, request, finished);
    const type = textAt(data, 'type') ?? textAt(data, 'event_type') ?? '';
    if (type !== 'message-end' && type !== 'stream-end') return EVENT.test(type) ? 'more' : undefined;
    return textAt(at(data, 'delta') ?? data, 'finish_reason') === 'ERROR' ? 'error' : 'complete';
  },

  read(data, answer) {
    if (at(data, 'choices')) return openaiChat.read(data, answer);
    const body = at(data, 'delta') ?? data;
    const message = at(body, 'message');
    const each = (key: string) => [at(message, key) ?? []].flat();
    const plan = textAt(message, 'tool_plan') ?? '';
    const blocks = each('content');
    answer.add(
      { kind: 'reasoning', text: plan + blocks.map((b) => textAt(b, 'thinking') ?? '').join('') },
      'reasoning',
    );
    const texts = [...blocks, body, ...listAt(body, 'generations')].map((block) => textAt(block, 'text') ?? '');
    answer.add({ kind: 'assistant', text: texts.join('') }, 'text');
    for (const call of each('tool_calls'))
      answer.add(callOf(call), body === data ? undefined : labelOf(at(data, 'index')));
    answer.finish = textAt(body, 'finish_reason') ?? answer.finish;
    const usage = at(at(body, 'usage') ?? at(at(body, 'response') ?? body, 'meta'), 'billed_units');
    answer.count(numberAt(usage, 'input_tokens'), numberAt(usage, 'output_tokens'));
  },

  error: (_, __, message) => ({ body: { message } }),
};
