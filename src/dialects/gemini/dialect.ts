import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  numberAt,
  textAt,
  tryParse,
  updateAt,
} from '../../core/json.js';
import type { Step } from '../../core/step.js';
import { argumentsOf, errorIf, speakerOf, wordsOf } from '../content.js';
import { type Dialect, idsAt } from '../dialect.js';

/** Tools that Gemini runs itself. */
function serverStep(part: Json): Step | undefined {
  const { executableCode, codeExecutionResult, toolCall, toolResponse } = Object(part) as JsonObject;
  const tool = toolCall ?? toolResponse ?? executableCode ?? codeExecutionResult;
  if (!tool) return undefined;
  const name = textAt(tool, 'toolType') ?? 'code_execution';
  const text = argumentsOf(executableCode ?? at(tool, 'args') ?? at(tool, 'response') ?? at(tool, 'output'));
  const failure = errorIf(/FAILED|DEADLINE/.test(textAt(tool, 'outcome') ?? ''));
  return { kind: toolCall || executableCode ? 'call' : 'result', id: textAt(tool, 'id'), name, text, ...failure };
}

function partStep(part: Json, speaker: Step['kind']): Step {
  const call = at(part, 'functionCall') ?? at(part, 'function_call');
  const tool = call ?? at(part, 'functionResponse') ?? at(part, 'function_response');
  if (!tool) return serverStep(part) ?? { kind: at(part, 'thought') ? 'reasoning' : speaker, ...wordsOf(part) };
  const text = argumentsOf(at(tool, call ? 'args' : 'response'));
  // Gemini's documentation reserves this key of a function's response for a failure.
  const failure = errorIf(at(tool, 'response', 'error'));
  return { kind: call ? 'call' : 'result', id: textAt(tool, 'id'), name: textAt(tool, 'name'), text, ...failure };
}

/** A function's response must be an object. Gemini's documentation puts any other value under `output`. */
function withResult(message: Json, index: number, text: string): Json {
  const key = at(message, 'parts', index, 'function_response') ? 'function_response' : 'functionResponse';
  const value = tryParse(text);
  return updateAt(message, ['parts', index, key, 'response'], () => (isObject(value) ? value : { output: text }));
}

/** Gemini takes each key in snake case too, and its Python SDK mixes the two. */
const inBothCases = (keys: string[]): string[] =>
  keys.flatMap((key) => [key, key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]);

const pathsTo = (parent: string, keys: string[]): string[] =>
  inBothCases([parent]).flatMap((start) => inBothCases(keys).map((key) => `${start}.${key}`));

export const gemini: Dialect = {
  name: 'gemini',
  fields: { system: ['systemInstruction', 'system_instruction'], tools: ['tools'], messages: ['contents'] },
  schemas: [
    ...pathsTo('tools.functionDeclarations', ['parameters', 'parametersJsonSchema', 'response', 'responseJsonSchema']),
    ...pathsTo('generationConfig', ['responseSchema', 'responseJsonSchema']),
  ],
  bookkeeping: ['labels'],
  defaults: { toolConfig: { functionCallingConfig: { mode: 'AUTO' } }, generationConfig: {} },
  blocksField: 'parts',
  framingSuffix: /:(?:streamG|g)enerateContent$/,
  plain: (message) => message,
  idRole: idsAt({
    'parts.functionCall.id': 'call',
    'parts.function_call.id': 'call',
    'parts.functionResponse.id': 'result',
    'parts.function_response.id': 'result',
  }),
  steps: (message) => listAt(message, 'parts').map((part) => partStep(part, speakerOf(message))),
  withResult,
  citations: [
    ...['web', 'retrievedContext', 'maps'].map((kind) => `candidates.groundingMetadata.groundingChunks.${kind}`),
    ...['citationSources', 'citations'].map((key) => `candidates.citationMetadata.${key}`),
  ],
  endingDetails: ['candidates.finishMessage', 'promptFeedback.blockReason', 'promptFeedback.blockReasonMessage'],

  progress({ data }, request, finished) {
    if (at(data, 'promptFeedback', 'blockReason')) return 'complete';
    if (!at(data, 'candidates') && !at(data, 'usageMetadata')) return undefined;
    for (const candidate of listAt(data, 'candidates')) {
      if (at(candidate, 'finishReason')) finished.add(at(candidate, 'index') ?? 0);
    }
    return finished.size >= (numberAt(request, 'generationConfig', 'candidateCount') ?? 1) ? 'complete' : 'more';
  },

  read(data, answer) {
    const candidate = listAt(data, 'candidates').find((each) => !at(each, 'index'));
    for (const part of listAt(candidate, 'content', 'parts')) {
      const step = partStep(part, 'assistant');
      answer.add(step, step.name ? undefined : step.kind);
    }
    answer.finish = textAt(candidate, 'finishReason') ?? answer.finish;
    const count = (name: string): number => numberAt(data, 'usageMetadata', name) ?? 0;
    answer.count(
      count('promptTokenCount') + count('toolUsePromptTokenCount'),
      count('candidatesTokenCount') + count('thoughtsTokenCount'),
    );
  },

  error: (status, _, message) => ({ body: { error: { code: status, message, status: 'FAILED_PRECONDITION' } } }),
};
