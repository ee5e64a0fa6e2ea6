import { hash } from 'node:crypto';
import { shortHash } from '../../core/digest.js';
import type { Request } from '../../core/exchange.js';
import { at, isObject, type Json, listAt, tryParse } from '../../core/json.js';
import { modelOf } from '../../dialects/conversation.js';
import { previousAnswerOf } from '../../dialects/kept-state.js';
import {
  type Draft,
  type DraftCall,
  type OfferedTool,
  type Renderer,
  tokensOf,
} from '../../dialects/scripting/draft.js';
import type { ScriptedCall, ScriptedReply } from '../scripted-reply.js';

export const modelNameOf = (request: Request): string => modelOf(request) ?? 'scripted';

function fits({ schema }: OfferedTool, value: Json): boolean {
  const keys = isObject(value) ? Object.keys(value) : [];
  return (
    keys.every((key) => at(schema, 'properties', key) !== undefined) &&
    listAt(schema, 'required').every((key) => keys.includes(key as string))
  );
}

function callOf({ name, id, arguments: given = {}, rawArguments }: ScriptedCall, madeId: string): DraftCall {
  const value = rawArguments === undefined ? given : tryParse(rawArguments);
  return {
    id: id ?? madeId,
    name,
    text: rawArguments ?? JSON.stringify(given),
    value: isObject(value) ? value : undefined,
  };
}

export function draftOf(reply: ScriptedReply, request: Request, turn: number, renderer: Renderer): Draft {
  const { json, reasoning = '', refusal = '' } = reply;
  // Where the server keeps the conversation, every request looks like a first turn.
  const seed = hash('sha256', JSON.stringify([turn, previousAnswerOf(request), reply]), 'hex');
  let { text = '', toolCalls = [] } = reply;
  if (json !== undefined) {
    // Frameworks that take structured output as a call add their tool after the user's.
    const tools = renderer.forcedTools(request.body);
    const name = (tools.findLast((tool) => fits(tool, json)) ?? tools.at(-1))?.name;
    if (name) toolCalls = [...toolCalls, { name, arguments: json }];
    else text = JSON.stringify(json);
  }
  const calls = toolCalls.map((call, index) => callOf(call, renderer.callPrefix + shortHash(seed + index, 24)));
  const output =
    reply.usage?.output ?? tokensOf([text, reasoning, refusal, calls.map((call) => [call.name, call.text])]);
  return {
    model: modelNameOf(request),
    text,
    reasoning,
    refusal,
    calls,
    finish: reply.finish ?? (calls.length ? 'tool-calls' : 'stop'),
    input: reply.usage?.input ?? tokensOf(request.body),
    output,
    reasoningTokens: Math.min(output, tokensOf(reasoning)),
    seed,
  };
}
