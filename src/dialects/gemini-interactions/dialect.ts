// Version 1 of Google's SDKs has an earlier form: turns with roles, `outputs` for `steps`, and other names of events.
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  labelOf,
  listAt,
  numberAt,
  textAt,
  without,
} from '../../core/json.js';
import type { Answer, Step } from '../../core/step.js';
import { argumentsOf, errorIf, said, saidIn, speakerOf, textOf, type Words, wordsOf } from '../content.js';
import type { Dialect } from '../dialect.js';
import { gemini } from '../gemini/dialect.js';

const SPEAKERS = new Map<string, Step['kind']>([
  ['user_input', 'user'],
  ['system_input', 'system'],
  ['model_output', 'assistant'],
]);

const isBlock = (value: Json): boolean => /^(?:text|image|audio|video|document)$/.test(textAt(value, 'type') ?? '');

function resultWords(result: Json | undefined): Words {
  return Array.isArray(result) && result.every(isBlock) ? wordsOf(result) : { text: argumentsOf(result) };
}

/** Reads a step, a turn, or a block of content that `speaker` has said. */
function stepsIn(item: Json | undefined, speaker: Step['kind']): Step[] {
  const type = textAt(item, 'type') ?? '';
  const own = at(item, 'role') ? speakerOf(item as Json) : SPEAKERS.get(type);
  if (own) return [at(item, 'content') ?? []].flat().flatMap((block) => stepsIn(block, own));
  const name = textAt(item, 'name');
  if (type.endsWith('_call')) {
    const text = argumentsOf(at(item, 'arguments'));
    return [{ kind: 'call', id: textAt(item, 'id'), name: name ?? type.slice(0, -5), text }];
  }
  if (type.endsWith('_result'))
    return [
      {
        kind: 'result',
        id: textAt(item, 'call_id'),
        name,
        ...resultWords(at(item, 'result')),
        ...errorIf(at(item, 'is_error')),
      },
    ];
  return type === 'thought' ? said('reasoning', textOf(at(item, 'summary'))) : saidIn(speaker, item);
}

/** A text, a block and a list of blocks are each short for one step of the user's. */
function plainBody(body: JsonObject): JsonObject {
  const { input } = body;
  const content = typeof input === 'string' ? [{ type: 'text', text: input }] : [input ?? null].flat();
  return content.length && content.every(isBlock) ? { ...body, input: [{ type: 'user_input', content }] } : body;
}

function deltaSteps(delta: Json | undefined): Step[] {
  const type = textAt(delta, 'type') ?? '';
  if (type === 'arguments_delta') return [{ kind: 'call', text: textAt(delta, 'arguments') ?? '' }];
  if (type === 'thought_summary') return [{ kind: 'reasoning', text: textOf(at(delta, 'content')) }];
  return /^(?:text_annotation|thought_signature)/.test(type) ? [] : stepsIn(delta, 'assistant');
}

function readStep(type: string, data: Json, answer: Answer): void {
  const key = labelOf(at(data, 'index'));
  const begun = answer.stepAt(key);
  // A call with no arguments has no deltas.
  if (type.endsWith('.stop') && begun?.kind === 'call') begun.text ||= '{}';
  for (const step of stepsIn(at(data, 'step'), 'assistant'))
    answer.add(step.kind === 'call' && step.text === '{}' ? { ...step, text: '' } : step, key);
  const delta = at(data, 'delta');
  for (const step of deltaSteps(delta)) {
    // The delta of a tool that Google runs has the arguments or the result whole, and its start may have had them too.
    if (begun && step.text && /_(?:call|result)$/.test(textAt(delta, 'type') ?? '')) {
      begun.text = '';
      delete begun.full;
    }
    answer.add(step, key);
  }
}

const FAILED = /^(?:failed|cancelled)$/;
const ENDED = /^(?:completed|incomplete|requires_action|budget_exceeded)$/;

export const geminiInteractions: Dialect = {
  name: 'gemini-interactions',
  fields: { system: ['system_instruction'], tools: ['tools'], messages: ['input'] },
  schemas: ['tools.parameters', 'response_format.schema'],
  bookkeeping: gemini.bookkeeping,
  defaults: { stream: false, generation_config: {} },
  storesAnswers: true,
  plainBody,
  plain: (step) => step,

  idRole(path, step) {
    if (path === 'call_id' || path === 'content.call_id') return 'result';
    return path === 'content.id' || (path === 'id' && textAt(step, 'type')?.endsWith('_call')) ? 'call' : undefined;
  },
  valueRole: (key, { type, result }) =>
    key === 'result' && type === 'function_result' && isObject(result) ? 'payload' : undefined,

  steps: (step) => stepsIn(step, 'user'),

  withResult(step, index, result) {
    const told = (old: Json): Json => ({ ...without(old as JsonObject, 'is_error'), result });
    const blocks = listAt(step, 'content');
    if (!blocks.length) return told(step);
    return { ...(step as JsonObject), content: blocks.map((block, place) => (place === index ? told(block) : block)) };
  },

  progress({ data }) {
    const type = textAt(data, 'event_type') ?? '';
    if (!/^(?:interaction|step|content)\./.test(type)) return undefined;
    const status = textAt(data, 'interaction', 'status') ?? textAt(data, 'status') ?? '';
    if (FAILED.test(status)) return 'error';
    // The AI SDK also takes a stream as whole that ends with such a status update.
    return /^interaction\.(?:completed?|requires_action)$/.test(type) || ENDED.test(status) ? 'complete' : 'more';
  },

  read(data, answer) {
    const type = textAt(data, 'event_type') ?? '';
    if (/^(?:step|content)\./.test(type)) return readStep(type, data, answer);
    const interaction = at(data, 'interaction') ?? data;
    // A stream's last event may list the steps again, and a stored interaction lists the user's too.
    if (!answer.steps.length) {
      const items = [...listAt(interaction, 'steps'), ...listAt(interaction, 'outputs')];
      const own = items.slice(items.findLastIndex((item) => at(item, 'type') === 'user_input') + 1);
      for (const step of own.flatMap((item) => stepsIn(item, 'assistant'))) answer.add(step);
    }
    answer.finish = textAt(interaction, 'status') ?? answer.finish;
    const count = (name: string): number => numberAt(interaction, 'usage', `total_${name}_tokens`) ?? 0;
    answer.count(count('input') + count('tool_use'), count('output') + count('thought'));
  },

  // Not this API's own form, with a word for a code: the AI SDK would drop its message. Google's SDKs show either.
  error: gemini.error,
};
