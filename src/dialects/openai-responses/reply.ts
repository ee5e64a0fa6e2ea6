import type { Reply, Request } from '../../core/exchange.js';
import { at, type Json, listAt, textAt } from '../../core/json.js';
import { CREATED, type Draft, type DraftCall, forcedAmong, type Renderer, signatureOf } from '../scripting/draft.js';
import { deltasOf, framed, sseEvent, type TypedEvent, whole } from '../scripting/frames.js';

/** An output item when it is done and when it is added, and the events between the two. */
interface OutputItem {
  done: { id: string; [field: string]: unknown };
  added: object;
  events(): TypedEvent[];
}

/** The deltas of one field, and the event that repeats it whole. */
const streamed = (name: string, field: string, text: string, place: object = {}): TypedEvent[] => [
  ...deltasOf(text).map((delta) => ({ type: `response.${name}.delta`, ...place, delta })),
  { type: `response.${name}.done`, ...place, [field]: text },
];

function reasoningItem(draft: Draft, body: Json): OutputItem {
  const isEncrypted = listAt(body, 'include').includes('reasoning.encrypted_content');
  const part = { type: 'summary_text', text: draft.reasoning };
  const place = { summary_index: 0 };
  return {
    done: {
      id: `rs_${draft.seed.slice(0, 50)}`,
      type: 'reasoning',
      encrypted_content: isEncrypted ? signatureOf(draft) : undefined,
      summary: [part],
    },
    added: { summary: [] },
    events: () => [
      { type: 'response.reasoning_summary_part.added', ...place, part: { ...part, text: '' } },
      ...streamed('reasoning_summary_text', 'text', draft.reasoning, place),
      { type: 'response.reasoning_summary_part.done', ...place, part },
    ],
  };
}

function messageItem({ seed, text, refusal }: Draft, status: string): OutputItem {
  const parts = [
    { type: 'output_text', field: 'text', said: text, rest: { annotations: [], logprobs: [] }, more: { logprobs: [] } },
    { type: 'refusal', field: 'refusal', said: refusal, rest: {}, more: {} },
  ].filter(({ field, said }) => said || (field === 'text' && !refusal));
  const content = parts.map(({ type, field, said, rest }) => ({ type, ...rest, [field]: said }));
  return {
    done: { id: `msg_${seed.slice(0, 50)}`, type: 'message', status, content, role: 'assistant' },
    added: { status: 'in_progress', content: [] },
    events: () =>
      parts.flatMap(({ type, field, said, more }, content_index) => [
        { type: 'response.content_part.added', content_index, part: { ...content[content_index], [field]: '' } },
        ...streamed(type, field, said, { content_index, ...more }),
        { type: 'response.content_part.done', content_index, part: content[content_index] },
      ]),
  };
}

function callItem({ id, name, text }: DraftCall, unique: string, body: Json, status: string): OutputItem {
  const isCustom = listAt(body, 'tools').some((tool) => at(tool, 'type') === 'custom' && at(tool, 'name') === name);
  const [prefix, type, field] = isCustom ? ['ctc', 'custom_tool_call', 'input'] : ['fc', 'function_call', 'arguments'];
  return {
    done: { id: `${prefix}_${unique}`, type, status, [field]: text, call_id: id, name },
    added: { status: 'in_progress', [field]: '' },
    events: () => streamed(`${type}_${field}`, field, text),
  };
}

/** What a response repeats of its request, each with its default. */
const ECHOED = Object.entries<Json>({
  instructions: null,
  max_output_tokens: null,
  parallel_tool_calls: true,
  previous_response_id: null,
  reasoning: { effort: null, summary: null },
  store: true,
  temperature: 1,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: 1,
  truncation: 'disabled',
  metadata: {},
});

const INCOMPLETE: Record<string, string> = { length: 'max_output_tokens', 'content-filter': 'content_filter' };

function render(draft: Draft, { body }: Request): Reply {
  const { calls, seed, input, output } = draft;
  const reason = INCOMPLETE[draft.finish];
  const status = reason ? 'incomplete' : 'completed';
  const items = [
    ...(draft.reasoning ? [reasoningItem(draft, body)] : []),
    ...(draft.text || draft.refusal || !calls.length ? [messageItem(draft, status)] : []),
    ...calls.map((call, index) => callItem(call, seed.slice(0, 49) + index, body, status)),
  ];
  const begun = {
    id: `resp_${seed.slice(0, 50)}`,
    object: 'response',
    created_at: CREATED,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    model: draft.model,
    output: [],
    ...Object.fromEntries(ECHOED.map(([name, fallback]) => [name, at(body, name) ?? fallback])),
    usage: null,
  };
  const response = {
    ...begun,
    status,
    incomplete_details: reason ? { reason } : null,
    output: items.map((item) => item.done),
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: draft.reasoningTokens },
      total_tokens: input + output,
    },
  };
  if (at(body, 'stream') !== true) return whole(response);
  const events: TypedEvent[] = [
    { type: 'response.created', response: begun },
    { type: 'response.in_progress', response: begun },
    ...items.flatMap(({ done, added, events }, output_index) => [
      { type: 'response.output_item.added', output_index, item: { ...done, ...added } },
      ...events().map((event) => ({ ...event, item_id: done.id, output_index })),
      { type: 'response.output_item.done', output_index, item: done },
    ]),
    { type: `response.${status}`, response },
  ];
  return framed(
    'sse',
    events.map((event, sequence_number) => sseEvent({ ...event, sequence_number })),
  );
}

export const renderer: Renderer = {
  callPrefix: 'call_',
  paths: /\/responses$/,
  forcedTools: (body) =>
    forcedAmong(
      listAt(body, 'tools')
        .filter((tool) => at(tool, 'type') === 'function')
        .map((tool) => ({ name: textAt(tool, 'name'), schema: at(tool, 'parameters') })),
      textAt(body, 'tool_choice', 'name'),
      at(body, 'tool_choice') === 'required',
    ),
  render,
};
