import { at, type Json, listAt, numberAt } from '../core/json.js';
import { sumOf } from '../core/sum.js';
import type { Dialect } from './dialect.js';
import { openaiChat } from './openai-chat/dialect.js';

/** Where Ollama, the AI SDK's gateway and Vertex AI count the tokens of what they embed. */
const embeddedTokens = (data: Json): number =>
  numberAt(data, 'prompt_eval_count') ??
  numberAt(data, 'usage', 'tokens') ??
  sumOf(listAt(data, 'predictions'), (each) => numberAt(each, 'embeddings', 'statistics', 'token_count') ?? 0);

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
      count('prompt_tokens', 'input_tokens', 'promptTokenCount') ?? embeddedTokens(data),
      count('completion_tokens', 'output_tokens'),
    );
  },
  error: openaiChat.error,
};
