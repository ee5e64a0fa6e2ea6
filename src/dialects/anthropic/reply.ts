import type { Reply, Request } from '../../core/exchange.js';
import { at, listAt, textAt } from '../../core/json.js';
import { invokedStream } from '../bedrock/reply.js';
import { type Draft, forcedAmong, type Renderer, signatureOf } from '../scripting/draft.js';
import { deltasOf, framed, sseEvent, type TypedEvent, whole } from '../scripting/frames.js';

const FINISHES = { stop: 'end_turn', length: 'max_tokens', 'tool-calls': 'tool_use', 'content-filter': 'refusal' };

interface ContentBlock {
  done: object;
  /** How the block differs at its start. */
  start: object;
  deltas(): object[];
}

function blocksOf(draft: Draft): ContentBlock[] {
  const blocks: ContentBlock[] = [];
  const text = draft.text + draft.refusal;
  if (draft.reasoning) {
    const signature = signatureOf(draft);
    blocks.push({
      done: { type: 'thinking', thinking: draft.reasoning, signature },
      start: { thinking: '', signature: '' },
      deltas: () => [
        ...deltasOf(draft.reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature },
      ],
    });
  }
  if (text) {
    blocks.push({
      done: { type: 'text', text },
      start: { text: '' },
      deltas: () => deltasOf(text).map((piece) => ({ type: 'text_delta', text: piece })),
    });
  }
  // A stream passes broken arguments on as they are. A whole message has only an object to put them in.
  for (const { id, name, text: json, value = {} } of draft.calls) {
    blocks.push({
      done: { type: 'tool_use', id, name, input: value },
      start: { input: {} },
      deltas: () =>
        ['', ...deltasOf(json === '{}' ? '' : json)].map((partial_json) => ({
          type: 'input_json_delta',
          partial_json,
        })),
    });
  }
  return blocks;
}

function render(draft: Draft, { path, body }: Request): Reply {
  const blocks = blocksOf(draft);
  const stop_reason = draft.refusal && draft.finish === 'stop' ? 'refusal' : FINISHES[draft.finish];
  const usage = {
    input_tokens: draft.input,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: draft.output,
  };
  const message = {
    model: draft.model,
    id: `msg_${draft.seed.slice(0, 24)}`,
    type: 'message',
    role: 'assistant',
    content: blocks.map((block) => block.done),
    stop_reason,
    stop_sequence: null,
    usage,
  };
  const isInvoked = path.endsWith('/invoke-with-response-stream');
  if (!isInvoked && at(body, 'stream') !== true) return whole(message);

  const begun = { content: [], stop_reason: null, usage: { ...usage, output_tokens: Math.min(1, draft.output) } };
  const events: TypedEvent[] = [
    { type: 'message_start', message: { ...message, ...begun } },
    ...blocks.flatMap(({ done, start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: { ...done, ...start } },
      ...(index || isInvoked ? [] : [{ type: 'ping' }]),
      ...deltas().map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ];
  return isInvoked ? invokedStream(events, draft) : framed('sse', events.map(sseEvent));
}

export const renderer: Renderer = {
  callPrefix: 'toolu_',
  forcedTools: (body) =>
    forcedAmong(
      listAt(body, 'tools').map((tool) => ({ name: textAt(tool, 'name'), schema: at(tool, 'input_schema') })),
      textAt(body, 'tool_choice', 'name'),
      at(body, 'tool_choice', 'type') === 'any',
    ),
  render,
};
