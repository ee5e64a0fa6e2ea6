import type { Reply, Request } from '../../core/exchange.js';
import { at, type Json, listAt, numberAt, textAt } from '../../core/json.js';
import {
  CREATED,
  type Draft,
  type DraftCall,
  forcedAmong,
  type OfferedTool,
  type Renderer,
} from '../scripting/draft.js';
import { choicesOf, deltasOf, framed, SSE_DONE, sseData, whole } from '../scripting/frames.js';

const FINISHES = { stop: 'stop', length: 'length', 'tool-calls': 'tool_calls', 'content-filter': 'content_filter' };

/** These routes put reasoning in the field `reasoning`, and the others in `reasoning_content`. */
const SAY_REASONING = new Set(['openrouter', 'groq', 'ollama']);

const functionsOf = (body: Json): OfferedTool[] =>
  listAt(body, 'tools').map((tool) => ({
    name: textAt(tool, 'function', 'name'),
    schema: at(tool, 'function', 'parameters'),
  }));

export const toolCallOf = ({ id, name }: DraftCall, text: string) => ({
  id,
  type: 'function',
  function: { name, arguments: text },
});

/** One choice: whole, and as the pieces of a stream. */
interface ScriptedChoice {
  objects: [whole: string, chunk: string];
  finish: string;
  whole(): object;
  pieces(): object[];
  last: object;
}

function chatChoice(
  { text, reasoning, refusal, calls, finish }: Draft,
  { route, path, body }: Request,
): ScriptedChoice {
  const reasoningField = SAY_REASONING.has(route) ? 'reasoning' : 'reasoning_content';
  const content = text || (calls.length || refusal ? null : '');
  // A request with the older `functions` gets one call, in the older form.
  const older = at(body, 'functions') && !at(body, 'tools') ? calls[0] : undefined;
  // Mistral streams each call whole, and its SDK rejects a delta that has no name.
  const isWhole = route === 'mistral' || path.includes('/publishers/mistralai/');
  const callDeltas = (call: DraftCall, index: number): object[] => [
    { tool_calls: [{ index, ...toolCallOf(call, isWhole ? call.text : '') }] },
    ...deltasOf(isWhole ? '' : call.text).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
  ];
  const olderDeltas = ({ name, text }: DraftCall): object[] => [
    { function_call: { name, arguments: '' } },
    ...deltasOf(text).map((piece) => ({ function_call: { arguments: piece } })),
  ];
  return {
    objects: ['chat.completion', 'chat.completion.chunk'],
    finish: older && finish === 'tool-calls' ? 'function_call' : FINISHES[finish],
    whole: () => ({
      message: {
        role: 'assistant',
        content,
        [reasoningField]: reasoning || undefined,
        tool_calls: calls.length && !older ? calls.map((call) => toolCallOf(call, call.text)) : undefined,
        function_call: older && { name: older.name, arguments: older.text },
        refusal: refusal || null,
        annotations: [],
      },
    }),
    pieces: () =>
      [
        { role: 'assistant', content: content && '', refusal: refusal ? '' : null },
        ...deltasOf(reasoning).map((piece) => ({ [reasoningField]: piece })),
        ...deltasOf(text).map((piece) => ({ content: piece })),
        ...deltasOf(refusal).map((piece) => ({ refusal: piece })),
        ...(older ? olderDeltas(older) : calls.flatMap(callDeltas)),
      ].map((delta) => ({ delta })),
    last: { delta: {} },
  };
}

const textChoice = ({ text, refusal, finish }: Draft): ScriptedChoice => ({
  objects: ['text_completion', 'text_completion'],
  finish: finish === 'tool-calls' ? 'stop' : FINISHES[finish],
  whole: () => ({ text: text + refusal }),
  pieces: () => deltasOf(text + refusal).map((piece) => ({ text: piece })),
  last: { text: '' },
});

function render(draft: Draft, request: Request): Reply {
  const { body } = request;
  const isChat = at(body, 'prompt') === undefined || request.path.endsWith('/chat/completions');
  const choice = isChat ? chatChoice(draft, request) : textChoice(draft);
  const prompts = isChat || typeof at(body, 'prompt', 0) === 'number' ? 1 : listAt(body, 'prompt').length || 1;
  const indexes = choicesOf((numberAt(body, 'n') ?? 1) * prompts);
  const isStream = at(body, 'stream') === true;
  const head = {
    id: `${isChat ? 'chatcmpl' : 'cmpl'}-${draft.seed.slice(0, 29)}`,
    object: choice.objects[isStream ? 1 : 0],
    created: CREATED,
    model: draft.model,
    system_fingerprint: null,
  };
  const output = draft.output * indexes.length;
  const usage = {
    prompt_tokens: draft.input,
    completion_tokens: output,
    total_tokens: draft.input + output,
    prompt_tokens_details: { cached_tokens: 0 },
    completion_tokens_details: { reasoning_tokens: draft.reasoningTokens * indexes.length },
  };
  const entry = (index: number, piece: object, finish_reason: string | null) => ({
    index,
    ...piece,
    logprobs: null,
    finish_reason,
  });
  if (!isStream) {
    return whole({ ...head, choices: indexes.map((index) => entry(index, choice.whole(), choice.finish)), usage });
  }

  const hasUsage = at(body, 'stream_options', 'include_usage') === true;
  // Most of each chunk is the same, and is written once.
  const opening = `data: ${JSON.stringify(head).slice(0, -1)},"choices":[`;
  const closing = `]${hasUsage ? ',"usage":null' : ''}}\n\n`;
  const chunks = (piece: object, finish: string | null): string[] =>
    indexes.map((index) => opening + JSON.stringify(entry(index, piece, finish)) + closing);
  return framed('sse', [
    ...choice.pieces().flatMap((piece) => chunks(piece, null)),
    ...chunks(choice.last, choice.finish),
    ...(hasUsage ? [sseData({ ...head, choices: [], usage })] : []),
    SSE_DONE,
  ]);
}

export const renderer: Renderer = {
  callPrefix: 'call_',
  forcedTools: (body) =>
    forcedAmong(
      functionsOf(body),
      textAt(body, 'tool_choice', 'function', 'name') ?? textAt(body, 'function_call', 'name'),
      /^(?:required|any)$/i.test(textAt(body, 'tool_choice') ?? ''),
    ),
  render,
};
