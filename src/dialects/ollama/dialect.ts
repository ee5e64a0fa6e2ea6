import { at, numberAt, textAt } from '../../core/json.js';
import type { Dialect } from '../dialect.js';
import { openaiChat, readChatMessage } from '../openai-chat/dialect.js';

export const ollama: Dialect = {
  ...openaiChat,
  name: 'ollama',
  fields: { system: ['system'], tools: ['tools'], messages: ['messages', 'prompt'] },
  schemas: ['tools.function.parameters', 'format'],
  bookkeeping: ['keep_alive'],
  defaults: { stream: true, options: {} },

  progress({ data }) {
    const done = at(data, 'done');
    if (done === undefined) return undefined;
    return done ? 'complete' : 'more';
  },

  read(data, answer) {
    const generated = { content: at(data, 'response') ?? null, thinking: at(data, 'thinking') ?? null };
    readChatMessage(at(data, 'message') ?? generated, answer);
    answer.finish = textAt(data, 'done_reason') ?? answer.finish;
    answer.count(numberAt(data, 'prompt_eval_count'), numberAt(data, 'eval_count'));
  },

  error: (_, __, message) => ({ body: { error: message } }),
};
