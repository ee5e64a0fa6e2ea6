import { isStreamed, type Reply, type Request } from '../core/exchange.js';
import type { ProviderError } from '../dialects/scripting/errors.js';
import { readEvent } from '../wire/event.js';
import { argumentToBreak, cutShort, leftOut, mistyped, withMistake } from './mistakes.js';
import { renderError, renderReply, renderStreamError } from './render/index.js';
import type { ScriptedCall } from './scripted-reply.js';

export interface Fault {
  type: FaultType;
  message?: string;
  /** In seconds. */
  retryAfter?: number;
  ms?: number;
  /** How many frames arrive unharmed. Default: half of them. */
  frame?: number;
  argument?: string;
  /** The name of the unknown tool. */
  name?: string;
}

/** What the client is sent in place of its reply. */
export interface FaultyReply {
  reply: Reply;
  /** What follows the last frame. `stall`: nothing; or, after the fault's `ms`, the `rest`. */
  ending: 'end' | 'disconnect' | 'stall';
  rest?: string[];
}

interface FaultTarget {
  request: Request;
  turn: number;
  /** The reply that the client would have got. */
  reply(): Reply;
}

interface FaultDefinition {
  options: readonly (keyof Fault)[];
  /** True for a model's mistake in a tool call. It applies only to a request whose reply can be scripted. */
  isMistake?: boolean;
  /** Absent for a fault that only delays the request. */
  damage?(fault: Fault, target: FaultTarget): FaultyReply;
}

const refusal = (kind: ProviderError, ...options: (keyof Fault)[]): FaultDefinition => ({
  options: ['message', ...options],
  damage: ({ message, retryAfter = kind === 'rate-limit' ? 1 : undefined }, { request }) => ({
    reply: renderError(kind, request, { message, retryAfter }),
    ending: 'end',
  }),
});

/** The frames before the fault, and those from it on. A body in one piece is cut in two. */
function split(reply: Reply, frame?: number): [string[], string[]] {
  const [only = ''] = reply.frames;
  // Base64 can be cut only between groups of four.
  const middle = (only.length >> 3) << 2;
  const frames =
    reply.frames.length > 1 || reply.framing === 'aws' ? reply.frames : [only.slice(0, middle), only.slice(middle)];
  const count = Math.min(frame ?? frames.length >> 1, frames.length - 1);
  return [frames.slice(0, count), frames.slice(count)];
}

const breaking = (ending: FaultyReply['ending'], ...options: (keyof Fault)[]): FaultDefinition => ({
  options: ['frame', ...options],
  damage({ frame }, target) {
    const reply = target.reply();
    // An unstreamed reply stalls before its first byte, as a real one would.
    const [frames, rest] = split(reply, frame ?? (ending === 'stall' && reply.framing === 'whole' ? 0 : undefined));
    return { reply: { ...reply, frames }, ending, rest };
  },
});

const mistake = (
  change: (call: ScriptedCall, fault: Fault, request: Request) => ScriptedCall,
  ...options: (keyof Fault)[]
): FaultDefinition => ({
  options,
  isMistake: true,
  damage(fault, { request, turn, reply }) {
    const written = withMistake(request, reply(), (call) => change(call, fault, request));
    return { reply: renderReply(written, request, turn) as Reply, ending: 'end' };
  },
});

export const FAULTS: Record<FaultType, FaultDefinition> = {
  'rate-limit': refusal('rate-limit', 'retryAfter'),
  overloaded: refusal('overloaded', 'retryAfter'),
  'server-error': refusal('server-error', 'retryAfter'),
  unauthorized: refusal('unauthorized'),
  'context-length': refusal('context-length'),
  latency: { options: ['ms'] },
  stall: breaking('stall', 'ms'),
  disconnect: breaking('disconnect'),
  'early-end': breaking('end'),
  'stream-error': {
    options: ['frame', 'message'],
    damage({ frame, message }, { request, reply: whole }) {
      const reply = whole();
      if (!isStreamed(reply.framing))
        return { reply: renderError('server-error', request, { message }), ending: 'end' };
      const [before] = reply.frames.length > 1 ? split(reply, frame) : [[]];
      const error = renderStreamError(request, { ...reply, frames: before }, message);
      return { reply: { ...reply, frames: [...before, error] }, ending: 'end' };
    },
  },
  'malformed-json': {
    options: ['frame'],
    damage({ frame }, target) {
      const reply = target.reply();
      const events = reply.frames.map((each) => readEvent(reply.framing, each));
      const wanted = events.findIndex(({ data }, index) => data && index >= (frame ?? events.length >> 1));
      const place = wanted < 0 ? events.findLastIndex(({ data }) => data) : wanted;
      const frames = reply.frames.map((each, index) => {
        const { start = 0, payload = '' } = events[index] ?? {};
        const { length } = payload.trimEnd();
        return index === place ? each.slice(0, start + (length >> 1)) + each.slice(start + length) : each;
      });
      return { reply: { ...reply, frames }, ending: 'end' };
    },
  },
  'invalid-arguments': mistake(cutShort),
  'missing-argument': mistake(
    (call, { argument }, request) => leftOut(call, argumentToBreak(call, request, argument)),
    'argument',
  ),
  'wrong-type': mistake(
    (call, { argument }, request) => mistyped(call, argumentToBreak(call, request, argument)),
    'argument',
  ),
  'unknown-tool': mistake((call, { name = 'no_such_tool' }) => ({ ...call, name }), 'name'),
};

export type FaultType =
  | ProviderError
  | ('latency' | 'stall' | 'disconnect' | 'early-end' | 'stream-error' | 'malformed-json')
  | ('invalid-arguments' | 'missing-argument' | 'wrong-type' | 'unknown-tool');
