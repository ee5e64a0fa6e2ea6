import type { Reply, Request } from '../../core/exchange.js';
import { at, listAt, textAt } from '../../core/json.js';
import { type Draft, forcedAmong, type Renderer, signatureOf } from '../scripting/draft.js';
import { awsChunk, awsEvent, deltasOf, framed, whole } from '../scripting/frames.js';

const FINISHES = {
  stop: 'end_turn',
  length: 'max_tokens',
  'tool-calls': 'tool_use',
  'content-filter': 'content_filtered',
};

/** InvokeModel streams the model's own events, and adds its counts to the last. */
export function invokedStream(events: object[], { input, output }: Draft): Reply {
  const metrics = { inputTokenCount: input, outputTokenCount: output, invocationLatency: 0, firstByteLatency: 0 };
  const last = { ...events.at(-1), 'amazon-bedrock-invocationMetrics': metrics };
  return framed('aws', events.with(-1, last).map(awsChunk));
}

const usageOf = ({ input, output }: Draft) => ({
  inputTokens: input,
  outputTokens: output,
  totalTokens: input + output,
});

function wholeReply(draft: Draft): Reply {
  const { reasoning, calls } = draft;
  const text = draft.text + draft.refusal;
  const isMalformed = calls.some((call) => !call.value);
  const content = [
    ...(reasoning ? [{ reasoningContent: { reasoningText: { signature: signatureOf(draft), text: reasoning } } }] : []),
    ...(text ? [{ text }] : []),
    ...(isMalformed ? [] : calls).map(({ id, name, value }) => ({ toolUse: { input: value, name, toolUseId: id } })),
  ];
  return whole({
    metrics: { latencyMs: 0 },
    output: { message: { content, role: 'assistant' } },
    stopReason: isMalformed ? 'malformed_tool_use' : FINISHES[draft.finish],
    usage: usageOf(draft),
  });
}

type NamedEvent = [name: string, data: object];

function eventsOf(draft: Draft): NamedEvent[] {
  const thoughts = deltasOf(draft.reasoning).map((text): object => ({ text }));
  if (thoughts.length) thoughts.push({ signature: signatureOf(draft) });
  // Only a call's block has a start.
  const blocks: { start?: object; deltas: object[] }[] = [
    { deltas: thoughts.map((reasoningContent) => ({ reasoningContent })) },
    { deltas: deltasOf(draft.text + draft.refusal).map((text) => ({ text })) },
    ...draft.calls.map(({ id, name, text }) => ({
      start: { toolUse: { name, toolUseId: id } },
      deltas: deltasOf(text).map((input) => ({ toolUse: { input } })),
    })),
  ];
  return [
    ['messageStart', { role: 'assistant' }],
    ...blocks
      .filter(({ start, deltas }) => start || deltas.length)
      .flatMap(({ start, deltas }, contentBlockIndex): NamedEvent[] => [
        ...(start ? [['contentBlockStart', { contentBlockIndex, start }] as NamedEvent] : []),
        ...deltas.map((delta): NamedEvent => ['contentBlockDelta', { contentBlockIndex, delta }]),
        ['contentBlockStop', { contentBlockIndex }],
      ]),
    ['messageStop', { stopReason: FINISHES[draft.finish] }],
    ['metadata', { metrics: { latencyMs: 0 }, usage: usageOf(draft) }],
  ];
}

function render(draft: Draft, { path }: Request): Reply {
  if (!path.endsWith('-stream')) return wholeReply(draft);
  const events = eventsOf(draft);
  if (path.endsWith('/converse-stream')) {
    return framed(
      'aws',
      events.map((event) => awsEvent(...event)),
    );
  }
  return invokedStream(
    events.map(([name, data]) => ({ [name]: data })),
    draft,
  );
}

/** Converse, which Nova also speaks through InvokeModel. */
export const renderer: Renderer = {
  callPrefix: 'tooluse_',
  paths: /\/converse(?:-stream)?$|amazon\.nova-(?!canvas|reel|.*embed)/,
  forcedTools: (body) =>
    forcedAmong(
      listAt(body, 'toolConfig', 'tools')
        .flatMap((tool) => at(tool, 'toolSpec') ?? [])
        .map((spec) => ({ name: textAt(spec, 'name'), schema: at(spec, 'inputSchema', 'json') })),
      textAt(body, 'toolConfig', 'toolChoice', 'tool', 'name'),
      at(body, 'toolConfig', 'toolChoice', 'any') !== undefined,
    ),
  render,
};
