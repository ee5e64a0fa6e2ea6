import type { Reply, Request } from '../core/exchange.js';
import { at, isObject, type Json, type JsonObject, listAt, textAt, tryParse, without } from '../core/json.js';
import { answerOf, toolName, toolSchema, toolsOf } from '../dialects/conversation.js';
import type { ScriptedCall, ScriptedReply } from './scripted-reply.js';

const SAMPLES: Record<string, Json> = { number: 1, integer: 1, boolean: true, array: [], object: {} };

/** A call that fits the first tool on offer. */
function sampleCall(request: Request): ScriptedCall {
  const tool = toolsOf(request).find((each) => toolName(each));
  const properties = Object.entries(Object(at(toolSchema(tool), 'properties')) as JsonObject);
  const sample = (schema: Json): Json =>
    at(schema, 'enum', 0) ?? SAMPLES[textAt(schema, 'type')?.toLowerCase() ?? ''] ?? 'text';
  return {
    name: toolName(tool) ?? 'tool',
    arguments: Object.fromEntries(properties.map(([key, schema]) => [key, sample(schema)])),
  };
}

/** The argument to get wrong: the one named, or the first that the tool requires, or the first. */
export function argumentToBreak(call: ScriptedCall, request: Request, named?: string): string {
  const schema = toolSchema(toolsOf(request).find((tool) => toolName(tool) === call.name));
  const given = Object.keys(Object(call.arguments));
  const required = listAt(schema, 'required').map(String);
  return named ?? required.find((key) => given.includes(key)) ?? given[0] ?? 'value';
}

const argumentsOf = (call: ScriptedCall): JsonObject => (isObject(call.arguments) ? call.arguments : {});

/** Cuts the arguments in half. Dropping only the last brace would not do, as some SDKs put it back. */
export function cutShort(call: ScriptedCall): ScriptedCall {
  const characters = [...JSON.stringify(argumentsOf(call))];
  return { ...call, rawArguments: characters.slice(0, characters.length >> 1).join('') };
}

export const leftOut = (call: ScriptedCall, key: string): ScriptedCall => ({
  ...call,
  arguments: without(argumentsOf(call), key),
});

/** Never a value that a lenient validator would convert, such as `"5"` for 5. */
export function mistyped(call: ScriptedCall, key: string): ScriptedCall {
  const right = argumentsOf(call)[key];
  const wrong = typeof right === 'string' ? { value: right } : 'wrong';
  return { ...call, arguments: { ...argumentsOf(call), [key]: wrong } };
}

/** What `reply` says, with a change to its first tool call. If it has none, it gets one. */
export function withMistake(
  request: Request,
  reply: Reply,
  change: (call: ScriptedCall) => ScriptedCall,
): ScriptedReply {
  const { steps } = answerOf({ request, reply });
  const calls = steps.flatMap(({ kind, name = '', text }): ScriptedCall[] =>
    kind === 'call' ? [{ name, arguments: tryParse(text) ?? {} }] : [],
  );
  const [first = sampleCall(request), ...rest] = calls;
  const text = calls.length ? steps.find(({ kind }) => kind === 'assistant')?.text : undefined;
  return { text, toolCalls: [change(first), ...rest] };
}
