import { MCP, type Outcome, type Reply, type Request, SOCKET, type ToldResult, targetOf } from '../core/exchange.js';
import { at, type Json, type JsonObject, labelOf } from '../core/json.js';
import type { Step, Usage } from '../core/step.js';
import { countsTokens, dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf, modelOf, tokensOf, toolName, toolsOf } from '../dialects/conversation.js';
import { answerIdOf, conversationOf, previousAnswerOf } from '../dialects/kept-state.js';
import { StreamWatch } from '../dialects/stream-watch.js';
import { type ReplyTranscript, replyTranscript, requestReader } from '../dialects/transcript.js';
import { readable } from './model-api.js';
import { parametersOf } from './parameters.js';
import { rawReply, rawRequest } from './raw-steps.js';
import { Threads } from './threads.js';

/** An exchange in the same form for every dialect. */
export interface Turn extends ReplyTranscript {
  /** `model`: a model was asked for its next message. `count`: only for the size of a request. */
  kind: 'model' | 'count' | 'mcp' | 'other';
  route: string;
  target: string;
  model?: string;
  /** For a request to a model: its other fields as they were sent, such as `temperature` and `tool_choice`. */
  parameters?: JsonObject;
  /** Only in a take. */
  outcome?: Outcome;
  status: number;
  /** False for a miss, an HTTP error, or a reply that the client did not get whole. */
  isAnswered: boolean;
  ms: number;
  tokens?: Usage;
  /** For a model's turn: the number of its conversation, and the index of the turn that it goes on from. */
  conversation?: number;
  follows?: number;
  /** Only if they are not those of the turn that it follows. */
  tools?: string[];
  /** What the request adds to the turn that it follows. */
  sent: Step[];
  /** Why the reply ended, in its provider's words. */
  finish?: string;
}

export interface Said {
  request: Request;
  reply: Reply;
  outcome?: Outcome;
  /** True if the client is known not to have got all of the reply. */
  isLost?: boolean;
  told?: ToldResult[];
}

/** Copies of `sent`, which is a part of `steps`, with the results that the model was told. */
function asTold(sent: Step[], steps: Step[], told: readonly ToldResult[] = []): Step[] {
  const results = told.length ? steps.filter(({ kind, isInline }) => kind === 'result' && !isInline) : [];
  return sent.map((step) => {
    const text = told.find(({ result }) => results[result] === step)?.text;
    return text === undefined ? { ...step } : { ...step, text, replaces: step.text, isError: undefined };
  });
}

function kindOf({ request, reply }: Said): Turn['kind'] {
  if (request.method === MCP) return 'mcp';
  if (!isGeneration(dialectOf(request))) return 'other';
  // Most messages on a socket only set it up or add to its input.
  const isAside = request.method === SOCKET && at(request.body, 'type') !== 'response.create';
  if (isAside && !answerOf({ request, reply }).steps.length) return 'other';
  return countsTokens(request) ? 'count' : 'model';
}

/** A stream that ends early or in an error still has the status 200. A socket's broken turn has the outcome `failed`. */
function hasAnswer({ request, reply, outcome, isLost }: Said, kind: Turn['kind']): boolean {
  if (reply.status >= 300 || outcome === 'missed' || outcome === 'failed' || isLost) return false;
  return kind !== 'model' || request.method === SOCKET || !StreamWatch.of(request, reply).fault(true, reply.framing);
}

/** The names under which a provider keeps a history: the one that a request asks for, and those that its reply adds. */
function storedNames(exchange: Said): { asked?: string; made: (string | undefined)[] } {
  const { request } = exchange;
  const id = answerIdOf(exchange);
  const conversation = id || dialectOf(request).storesAnswers ? conversationOf(request) : undefined;
  return { asked: previousAnswerOf(request) ?? conversation, made: [id, conversation] };
}

/** A provider's own tool may have no name, only a type. */
export const toolLabel = (tool: Json): string =>
  toolName(tool) ?? labelOf(Object(tool).type ?? Object.keys(Object(tool)).join());

export function turnsOf(exchanges: readonly Said[]): Turn[] {
  const threads = new Threads();
  const stored = new Map<string | undefined, number>();
  const offered: string[] = [];
  const transcriptOf = requestReader();
  return exchanges.map((given, index) => {
    const exchange = readable(given);
    const { request, reply, outcome } = exchange;
    const kind = kindOf(exchange);
    const isAnswered = hasAnswer(exchange, kind);
    const steps = transcriptOf(request);
    const { answer, ...notes } = replyTranscript(exchange);
    const { asked, made } = storedNames(exchange);
    const place = kind === 'model' ? threads.add(index, steps, isAnswered ? answer : [], stored.get(asked)) : undefined;
    for (const name of made) if (name && isAnswered) stored.set(name, index);
    const tools = toolsOf(request).map(toolLabel);
    offered[index] = tools.join();
    return {
      kind,
      route: request.route,
      target: targetOf(request),
      model: modelOf(request),
      parameters: parametersOf(request),
      outcome,
      status: reply.status,
      isAnswered,
      ms: reply.times.at(-1) ?? 0,
      tokens: kind === 'count' ? undefined : tokensOf(exchange),
      conversation: place?.conversation,
      follows: place?.follows,
      tools: offered[index] === (offered[place?.follows ?? -1] ?? '') ? undefined : tools,
      // A count repeats the whole history, which the next turn has anyway.
      sent: steps.length ? asTold(place?.sent ?? steps.slice(-1), steps, given.told) : rawRequest(request),
      answer: answer.length || kind === 'mcp' ? answer : [rawReply(reply)],
      ...notes,
      finish: answerOf(exchange).finish,
    };
  });
}
