import {
  at,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  numberAt,
  textAt,
  updateAt,
  without,
} from '../../core/json.js';
import type { Step } from '../../core/step.js';
import {
  argumentsOf,
  errorIf,
  plainContent,
  plainMessage,
  said,
  saidIn,
  speakerOf,
  textOf,
  withoutNullContent,
  wordsOf,
} from '../content.js';
import type { Dialect } from '../dialect.js';
import { openaiChat } from '../openai-chat/dialect.js';
import { plainArguments } from '../plain-arguments.js';
import { hostedSteps, toolNamesIn } from './hosted-tools.js';

function steps(item: Json): Step[] {
  if (typeof item === 'string') return said('user', item);
  const type = textAt(item, 'type') ?? 'message';
  const id = textAt(item, 'call_id') ?? textAt(item, 'id');
  if (type === 'message') return saidIn(speakerOf(item), at(item, 'content'));
  if (type === 'reasoning') return said('reasoning', textOf(at(item, 'summary')) || textOf(at(item, 'content')));
  if (type === 'tool_search_output')
    return [{ kind: 'result', id, text: textOf(at(item, 'output')), full: toolNamesIn(item) }];
  if (type.endsWith('_output'))
    return [{ kind: 'result', id, ...wordsOf(at(item, 'output')), ...errorIf(at(item, 'status') === 'failed') }];
  if (!type.endsWith('_call')) return [];
  const [code, queries] = [at(item, 'code'), at(item, 'queries')];
  const text = argumentsOf(
    at(item, 'arguments') ??
      at(item, 'input') ??
      at(item, 'action') ??
      (code || queries ? ({ code, queries } as Json) : null),
  );
  return [{ kind: 'call', id, name: textAt(item, 'name') ?? type.slice(0, -5), text }];
}

/** The server looks these items up by their id, so the id is content. */
const LOOKED_UP = new Set<Json | undefined>(['item_reference', 'reasoning', 'compaction']);

export const openaiResponses: Dialect = {
  name: 'openai-responses',
  fields: { system: ['instructions'], tools: ['tools'], messages: ['input'] },
  schemas: ['tools.parameters', 'tools.tools.parameters', 'text.format.schema'],
  bookkeeping: openaiChat.bookkeeping,
  defaults: { tool_choice: 'auto', stream: false },
  takesBareText: true,
  storesAnswers: true,

  plain(item) {
    const bare = without(item, 'internal_chat_message_metadata_passthrough', item.type === 'message' ? 'type' : '');
    return mapChildren(plainMessage(withoutNullContent(bare)), (value, key) => {
      if (key === 'arguments') return plainArguments(value);
      return key === 'output' ? plainContent(value) : value;
    }) as JsonObject;
  },

  idRole(path, item) {
    if (path === 'call_id') return textAt(item, 'type')?.endsWith('_output') ? 'result' : 'call';
    if (path !== 'id' || LOOKED_UP.has(at(item, 'type'))) return undefined;
    const carriesItself = ['content', 'arguments', 'input', 'output', 'tools'].some(
      (key) => at(item, key) !== undefined,
    );
    return carriesItself ? 'call' : undefined;
  },

  steps,
  extraSteps: hostedSteps,
  citations: ['output.content.annotations', 'item.content.annotations', 'response.output.content.annotations'],
  endingDetails: ['incomplete_details.reason', 'response.incomplete_details.reason'],
  withResult: (item, _, text) => updateAt(item, ['output'], () => text),

  progress({ data }) {
    const type = textAt(data, 'type');
    if (type === 'response.failed') return 'error';
    if (type === 'response.completed' || type === 'response.incomplete' || type === 'response.done') return 'complete';
    return type?.startsWith('response.') ? 'more' : undefined;
  },

  read(data, answer) {
    const response = at(data, 'response') ?? data;
    // Some servers leave the items out of the last event, and others send them only there.
    const isLast = at(response, 'status') !== 'in_progress' && !answer.steps.length;
    let items = isLast ? listAt(response, 'output') : [];
    if (at(data, 'type') === 'response.output_item.done') items = [at(data, 'item') ?? null];
    for (const step of items.flatMap((item) => [...steps(item), ...hostedSteps(item)])) answer.add(step);
    if (items.some((item) => listAt(item, 'content').some((part) => at(part, 'refusal')))) answer.isRefusal = true;
    if (at(response, 'output')) answer.finish = textAt(response, 'status');
    answer.count(numberAt(response, 'usage', 'input_tokens'), numberAt(response, 'usage', 'output_tokens'));
  },

  error: openaiChat.error,
};
