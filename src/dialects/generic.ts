import { at, numberAt } from '../core/json.js';
import type { Dialect } from './dialect.js';
import { openaiChat } from './openai-chat/dialect.js';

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
    const usage = at(data, 'usage') ?? at(data, 'usageMetadata') ?? at(data, 'meta', 'billed_units');
    const count = (...names: string[]): number | undefined => names.map((name) => numberAt(usage, name)).find(Boolean);
    answer.count(
      count('prompt_tokens', 'input_tokens', 'promptTokenCount'),
      count('completion_tokens', 'output_tokens'),
    );
  },
  error: openaiChat.error,
};
