// The gateway's protocol is the AI SDK's specification of a language model: versions 2, 3 and 4 are `ai` 5, 6 and 7.
import {
  at,
  type Json,
  type JsonObject,
  labelOf,
  listAt,
  mapChildren,
  numberAt,
  textAt,
  updateAt,
} from '../../core/json.js';
import type { Step } from '../../core/step.js';
import { argumentsOf, errorIf, speakerOf, type Words, wordsOf } from '../content.js';
import type { Dialect } from '../dialect.js';
import { isStream } from './headers.js';
import { withoutOptions } from './provider-options.js';

/** A request's result has an `output`. That of a tool which the provider ran has a `result`. */
function resultWords(part: Json): Words {
  const output = at(part, 'output');
  if (!output) return { text: argumentsOf(at(part, 'result')) };
  if (at(output, 'type') === 'content') return wordsOf(at(output, 'value'));
  return at(output, 'value') === undefined
    ? wordsOf(textAt(output, 'reason') ?? output)
    : { text: argumentsOf(at(output, 'value')) };
}

function partStep(part: Json, speaker: Step['kind']): Step {
  const type = at(part, 'type');
  const tool = { id: textAt(part, 'toolCallId'), name: textAt(part, 'toolName') };
  if (type === 'tool-call') return { kind: 'call', ...tool, text: argumentsOf(at(part, 'input')) || '{}' };
  if (type === 'tool-result') {
    const isError = at(part, 'isError') || /^(?:error-|execution-denied)/.test(textAt(part, 'output', 'type') ?? '');
    return { kind: 'result', ...tool, ...resultWords(part), ...errorIf(isError) };
  }
  return { kind: type === 'reasoning' ? 'reasoning' : speaker, ...wordsOf(part) };
}

const withoutCacheMark = (value: Json): Json => withoutOptions(value, 'anthropic', 'cacheControl');

/** Version 2 gives the word alone. */
const finishOf = (data: Json | undefined): string | undefined =>
  textAt(data, 'finishReason', 'unified') ?? textAt(data, 'finishReason');

/** The gateway ends in good order even if its provider has failed, or has stopped before its own last event. */
export const hasBrokenOff = (data: Json | undefined): boolean => /^(?:error|interrupted)$/.test(finishOf(data) ?? '');

const STREAM_PART = /^(?:stream-start|response-metadata|(?:text|reasoning|tool)-.*|file|source|custom|raw)$/;
/** A call's deltas are left out, as the call follows them whole. */
const WHOLE_PARTS = new Set<Json | undefined>(['text', 'reasoning', 'file', 'tool-call', 'tool-result']);

export const vercelGateway: Dialect = {
  name: 'vercel-gateway',
  fields: { system: [], tools: ['tools'], messages: ['prompt'] },
  schemas: ['tools.inputSchema', 'responseFormat.schema'],
  // A copy of the call's HTTP headers, with the SDK's version. They count as headers, where they count at all.
  bookkeeping: ['headers'],
  defaults: { toolChoice: { type: 'auto' }, responseFormat: { type: 'text' }, includeRawChunks: false },
  groupsResults: true,
  splitsText: true,
  isStream,
  plainBody: (body) => withoutOptions(body, 'gateway', 'user', 'tags') as JsonObject,

  plain: (message) =>
    mapChildren(withoutCacheMark(message), (value, key) =>
      key === 'content' && Array.isArray(value) ? mapChildren(value, withoutCacheMark) : value,
    ) as JsonObject,

  idRole(path, message) {
    if (path !== 'content.toolCallId') return undefined;
    return at(message, 'role') === 'tool' ? 'result' : 'call';
  },

  valueRole(key, { type, mediaType }) {
    // Up to version 3, a file's URL stands where its bytes would.
    if (key === 'data' && mediaType) return 'fetched';
    if (key === 'text' && type === 'reasoning') return 'signed';
    return key === 'value' && (type === 'json' || type === 'error-json') ? 'payload' : undefined;
  },

  steps(message) {
    const content = at(message, 'content') ?? [];
    return (Array.isArray(content) ? content : [content]).map((part) => partStep(part, speakerOf(message)));
  },
  withResult: (message, index, value) =>
    updateAt(message, ['content', index, 'output'], () => ({ type: 'text', value })),

  progress({ data }) {
    const type = textAt(data, 'type') ?? '';
    if (type !== 'finish') return STREAM_PART.test(type) ? 'more' : undefined;
    return hasBrokenOff(data) ? 'error' : 'complete';
  },

  read(data, answer) {
    const type = at(data, 'type');
    if (type === 'text-delta' || type === 'reasoning-delta') {
      const kind = type === 'text-delta' ? 'assistant' : 'reasoning';
      answer.add({ kind, text: textAt(data, 'delta') ?? '' }, `${kind} ${labelOf(at(data, 'id'))}`);
    }
    for (const part of type ? [data] : listAt(data, 'content')) {
      if (WHOLE_PARTS.has(at(part, 'type')) && !at(part, 'preliminary')) answer.add(partStep(part, 'assistant'));
    }
    answer.finish = finishOf(data) ?? answer.finish;
    const count = (name: string): number | undefined =>
      numberAt(data, 'usage', name, 'total') ?? numberAt(data, 'usage', name);
    answer.count(count('inputTokens'), count('outputTokens'));
  },

  error: (_, code, message) => ({ body: { error: { message, type: 'invalid_request_error', code } } }),
};
