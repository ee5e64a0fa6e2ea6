import {
  at,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  numberAt,
  textAt,
  tryParse,
  updateAt,
} from '../../core/json.js';
import type { Answer, Step } from '../../core/step.js';
import { argumentsOf, plainMessage, said, saidIn, speakerOf, textOf, withoutNullContent, wordsOf } from '../content.js';
import { type Dialect, idsAt } from '../dialect.js';
import { plainArguments } from '../plain-arguments.js';

export const callOf = (call: Json | undefined): Step => ({
  kind: 'call',
  id: textAt(call, 'id'),
  name: textAt(call, 'function', 'name') ?? textAt(call, 'custom', 'name'),
  text: argumentsOf(at(call, 'function', 'arguments') ?? at(call, 'custom', 'input')),
});

/** The older `functions` API has one call, with no id. */
function functionCallOf(message: Json | undefined): Step[] {
  const step = callOf({ function: at(message, 'function_call') ?? null });
  return (step.name || step.text) && !listAt(message, 'tool_calls').length ? [step] : [];
}

/** Mistral and Cohere put reasoning among the content blocks. */
const isThinking = (block: Json): boolean => at(block, 'type') === 'thinking';

function reasoningOf(message: Json | undefined): string {
  const field = textAt(message, 'reasoning_content') ?? textAt(message, 'reasoning') ?? textAt(message, 'thinking');
  return field ?? textOf(listAt(message, 'content').flatMap((block) => at(block, 'thinking') ?? []));
}

function contentOf(message: Json | undefined): Json | undefined {
  const content = at(message, 'content');
  return Array.isArray(content) ? content.filter((block) => !isThinking(block)) : content;
}

/** Adds a whole assistant message, or one delta of it. */
export function readChatMessage(message: Json | undefined, answer: Answer): void {
  answer.add({ kind: 'reasoning', text: reasoningOf(message) }, 'reasoning');
  answer.add({ kind: 'assistant', ...wordsOf(contentOf(message)) }, 'text');
  const [refusal, spoken] = [textAt(message, 'refusal'), textAt(message, 'audio', 'transcript')];
  if (refusal || spoken)
    answer.add({ kind: 'assistant', text: refusal ?? '', ...(spoken && { full: spoken }) }, 'text');
  if (refusal) answer.isRefusal = true;
  for (const step of functionCallOf(message)) answer.add(step, 'function');
  for (const call of listAt(message, 'tool_calls')) {
    const index = numberAt(call, 'index');
    const step = callOf(call);
    // Some servers send each call whole, and give them all index 0.
    const isWhole = step.name && step.text.length > 2 && tryParse(step.text) !== undefined;
    answer.add(step, index === undefined || isWhole ? undefined : `call ${index}`);
  }
}

const plainFunction = (called: Json): Json =>
  mapChildren(called, (value, key) => (key === 'arguments' ? plainArguments(value) : value));

const plainCall = (call: Json): Json =>
  mapChildren(call, (value, key) => (key === 'function' ? plainFunction(value) : value));

const plain = (message: JsonObject): JsonObject =>
  mapChildren(plainMessage(withoutNullContent(message)), (value, key) => {
    if (key === 'tool_calls') return mapChildren(value, plainCall);
    return key === 'function_call' ? plainFunction(value) : value;
  }) as JsonObject;

/** Chat completions and the older text completions, as OpenAI and the vendors that follow it speak them. */
export const openaiChat: Dialect = {
  name: 'openai-chat',
  fields: { system: [], tools: ['tools', 'functions'], messages: ['messages', 'prompt'] },
  schemas: ['tools.function.parameters', 'functions.parameters', 'response_format.json_schema.schema'],
  bookkeeping: [
    'user',
    'metadata',
    'safety_identifier',
    'prompt_cache_key',
    'prompt_cache_retention',
    'client_metadata',
    'cache_control',
  ],
  defaults: { tool_choice: 'auto', stream: false, n: 1 },
  plain,
  idRole: idsAt({ 'tool_calls.id': 'call', tool_call_id: 'result' }),
  // The last two are Perplexity's.
  citations: [
    'choices.message.annotations.url_citation',
    'choices.delta.annotations.url_citation',
    'search_results',
    'citations',
  ],

  steps(message) {
    if (typeof message === 'string') return said('user', message);
    const content = contentOf(message);
    if (at(message, 'role') === 'tool' || at(message, 'role') === 'function') {
      const name = textAt(message, 'name') ?? textAt(message, 'tool_name');
      return [{ kind: 'result', ...wordsOf(content), id: textAt(message, 'tool_call_id'), name }];
    }
    const calls = [...listAt(message, 'tool_calls').map(callOf), ...functionCallOf(message)];
    return [...said('reasoning', reasoningOf(message)), ...saidIn(speakerOf(message), content), ...calls];
  },

  withResult: (message, _, text) => updateAt(message, ['content'], () => text),

  progress({ data, payload }, request, finished) {
    if (payload.trim() === '[DONE]') return 'complete';
    // As Mistral and vLLM word an error.
    if (at(data, 'object') === 'error') return 'error';
    if (!Array.isArray(at(data, 'choices'))) return undefined;
    for (const choice of listAt(data, 'choices')) {
      const reason = textAt(choice, 'finish_reason');
      if (reason === 'error' || reason === 'insufficient_system_resource') return 'error';
      if (reason) finished.add(at(choice, 'index') ?? 0);
    }
    return finished.size >= (numberAt(request, 'n') ?? 1) ? 'complete' : 'more';
  },

  read(data, answer) {
    const choice = listAt(data, 'choices').find((each) => !at(each, 'index'));
    readChatMessage(at(choice, 'delta') ?? at(choice, 'message') ?? { content: at(choice, 'text') ?? null }, answer);
    answer.finish = textAt(choice, 'finish_reason') || answer.finish;
    const usage = at(data, 'usage') ?? at(data, 'x_groq', 'usage');
    const [input, output, total] = ['prompt', 'completion', 'total'].map((name) => numberAt(usage, `${name}_tokens`));
    // Gemini and xAI count reasoning in the total alone.
    answer.count(input, Math.max(output ?? 0, input && total ? total - input : 0));
  },

  error: (_, code, message) => ({ body: { error: { message, type: 'invalid_request_error', param: null, code } } }),
};
