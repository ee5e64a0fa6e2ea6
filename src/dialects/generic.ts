import { numberAt } from '../core/json.js';
import type { Dialect } from './dialect.js';
import { openaiChat } from './openai-chat.js';

/** Any other API. It has no conversation, and a stream is complete when it ends cleanly. */
export const generic: Dialect = {
  name: 'generic',
  fields: { system: [], tools: [], messages: [] },
  bookkeeping: [],
  defaults: {},
  plain: (message) => message,
  idRole: () => undefined,
  steps: () => [],
  progress: () => undefined,
  read(data, answer) {
    const input = numberAt(data, 'usage', 'prompt_tokens') ?? numberAt(data, 'usage', 'input_tokens');
    answer.count(input, numberAt(data, 'usage', 'completion_tokens') ?? numberAt(data, 'usage', 'output_tokens'));
  },
  error: openaiChat.error,
};
