import type { Reply, Request } from '../../core/exchange.js';
import { at, listAt, textAt } from '../../core/json.js';
import { CREATED_AT, type Draft, forcedAmong, type Renderer } from '../scripting/draft.js';
import { deltasOf, framed, sseData, whole } from '../scripting/frames.js';
import { isStream, specificationOf } from './headers.js';

function endingOf({ finish, input, output, reasoningTokens }: Draft, request: Request): object {
  if (specificationOf(request) === '2') {
    const usage = { inputTokens: input, outputTokens: output, totalTokens: input + output };
    return { finishReason: finish, usage: { ...usage, reasoningTokens, cachedInputTokens: 0 } };
  }
  return {
    finishReason: { unified: finish, raw: finish },
    usage: {
      inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: output, text: output - reasoningTokens, reasoning: reasoningTokens },
    },
  };
}

const streamed = (type: string, id: string, text: string, start?: object): object[] => [
  { type: `${type}-start`, id, ...start },
  ...deltasOf(text).map((delta) => ({ type: `${type}-delta`, id, delta })),
  { type: `${type}-end`, id },
];

function render(draft: Draft, request: Request): Reply {
  const texts = [
    { type: 'reasoning', text: draft.reasoning },
    { type: 'text', text: draft.text + draft.refusal },
  ].filter(({ text }) => text);
  const calls = draft.calls.map(({ id, name, text }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: name,
    input: text,
  }));
  const ending = endingOf(draft, request);
  if (!isStream(request)) return whole({ content: [...texts, ...calls], ...ending, warnings: [] });
  const parts = [
    { type: 'stream-start', warnings: [] },
    { type: 'response-metadata', id: `gen_${draft.seed.slice(0, 26)}`, timestamp: CREATED_AT, modelId: draft.model },
    ...texts.flatMap(({ type, text }, index) => streamed(type, String(index), text)),
    ...calls.flatMap((call) => [
      ...streamed('tool-input', call.toolCallId, call.input, { toolName: call.toolName }),
      call,
    ]),
    { type: 'finish', ...ending },
  ];
  return framed('sse', parts.map(sseData));
}

export const renderer: Renderer = {
  callPrefix: 'call_',
  forcedTools: (body) =>
    forcedAmong(
      listAt(body, 'tools')
        .filter((tool) => at(tool, 'type') === 'function')
        .map((tool) => ({ name: textAt(tool, 'name'), schema: at(tool, 'inputSchema') })),
      textAt(body, 'toolChoice', 'toolName'),
      at(body, 'toolChoice', 'type') === 'required',
    ),
  render,
};
