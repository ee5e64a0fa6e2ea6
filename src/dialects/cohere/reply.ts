import type { Reply, Request } from '../../core/exchange.js';
import { at } from '../../core/json.js';
import { renderer as openaiChat, toolCallOf } from '../openai-chat/reply.js';
import type { Draft, Renderer } from '../scripting/draft.js';
import { deltasOf, framed, SSE_DONE, sseEvent, type TypedEvent, uuidOf, whole } from '../scripting/frames.js';

/** Version 2 has no reason for a filtered reply. */
const FINISHES = { stop: 'COMPLETE', length: 'MAX_TOKENS', 'tool-calls': 'TOOL_CALL', 'content-filter': 'COMPLETE' };

const event = (type: string, index: number, message: object): TypedEvent => ({ type, index, delta: { message } });

function render(draft: Draft, { body }: Request): Reply {
  const { calls } = draft;
  const id = uuidOf(draft.seed);
  const blocks = Object.entries({ thinking: draft.reasoning, text: draft.text + draft.refusal }).filter(
    ([, said]) => said,
  );
  const tokens = { input_tokens: draft.input, output_tokens: draft.output };
  const ending = { finish_reason: FINISHES[draft.finish], usage: { billed_units: tokens, tokens } };
  if (at(body, 'stream') !== true) {
    const message = {
      role: 'assistant',
      content: blocks.length ? blocks.map(([type, said]) => ({ type, [type]: said })) : undefined,
      tool_calls: calls.length ? calls.map((call) => toolCallOf(call, call.text)) : undefined,
    };
    return whole({ id, message, ...ending });
  }
  const empty = { role: 'assistant', content: [], tool_plan: '', tool_calls: [], citations: [] };
  const events: TypedEvent[] = [
    { id, type: 'message-start', delta: { message: empty } },
    ...blocks.flatMap(([type, said], index) => [
      event('content-start', index, { content: { type, [type]: '' } }),
      ...deltasOf(said).map((piece) => event('content-delta', index, { content: { [type]: piece } })),
      { type: 'content-end', index },
    ]),
    ...calls.flatMap((call, index) => [
      event('tool-call-start', index, { tool_calls: toolCallOf(call, '') }),
      ...deltasOf(call.text).map((piece) =>
        event('tool-call-delta', index, { tool_calls: { function: { arguments: piece } } }),
      ),
      { type: 'tool-call-end', index },
    ]),
    { type: 'message-end', delta: ending },
  ];
  return framed('sse', [...events.map(sseEvent), SSE_DONE]);
}

export const renderer: Renderer = {
  callPrefix: 'call_',
  paths: /\/v2\/chat$/,
  forcedTools: openaiChat.forcedTools,
  render,
};
