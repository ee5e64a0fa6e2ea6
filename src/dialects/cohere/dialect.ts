import { at, type Json, labelOf, listAt, numberAt, textAt } from '../../core/json.js';
import type { Step } from '../../core/step.js';
import { argumentsOf, inlineResult, said, speakerOf } from '../content.js';
import type { Dialect } from '../dialect.js';
import { callOf, openaiChat } from '../openai-chat/dialect.js';

const EVENT = /^(?:(?:message|content|tool-plan|tool-call|citation)-(?:start|delta|end)|stream-start|text-generation)$/;

/** Version 1 has other fields in the messages of its `chat_history`. */
function historySteps(message: Json): Step[] {
  const calls = listAt(message, 'tool_calls').filter((call) => textAt(call, 'name'));
  return [
    ...said(speakerOf(message), textAt(message, 'message')),
    ...calls.map(
      (call): Step => ({ kind: 'call', name: textAt(call, 'name'), text: argumentsOf(at(call, 'parameters')) }),
    ),
    ...listAt(message, 'tool_results').map((result) =>
      inlineResult(argumentsOf(at(result, 'outputs')), { name: textAt(result, 'call', 'name') }),
    ),
  ];
}

/** Cohere's chat, versions 1 and 2. Other vendors answer at the same path in OpenAI's shape. */
export const cohere: Dialect = {
  ...openaiChat,
  name: 'cohere',
  fields: { system: ['preamble'], tools: ['tools'], messages: ['messages', 'chat_history', 'message', 'prompt'] },
  schemas: ['tools.function.parameters', 'response_format.json_schema', 'response_format.schema'],
  bookkeeping: [],
  defaults: { stream: false },
  extraSteps: historySteps,
  citations: [
    ...['message', 'delta.message'].flatMap((path) => [
      `${path}.citations.sources.document`,
      `${path}.citations.sources.tool_output`,
    ]),
    'documents',
  ],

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
