import { hash } from 'node:crypto';
import { shortHash } from '../../core/digest.js';
import type { Reply, Request } from '../../core/exchange.js';
import { at, isObject, type Json, type JsonObject, listAt, textAt, tryParse } from '../../core/json.js';
import { modelOf } from '../../dialects/conversation.js';
import type { ScriptedCall, ScriptedReply } from '../scripted-reply.js';

type Finish = NonNullable<ScriptedReply['finish']>;

export interface Call {
  id: string;
  name: string;
  text: string;
  /** Undefined if the text is no JSON object. */
  value?: JsonObject;
}

/** A scripted reply with every default filled in for one request. */
export interface Draft {
  model: string;
  text: string;
  reasoning: string;
  refusal: string;
  calls: Call[];
  finish: Finish;
  input: number;
  output: number;
  /** The part of `output` that is reasoning. */
  thought: number;
  /** Hex digits, from which the reply's ids and signatures are made. */
  seed: string;
}

export interface Tool {
  name?: string;
  schema?: Json;
}

export interface Renderer {
  callPrefix: string;
  /** The tools of which the model must call one. None if it may answer in text. */
  forced(body: Json): Tool[];
  render(draft: Draft, request: Request): Reply;
}

/** A fixed time, in seconds, keeps replies the same from run to run. */
export const CREATED = 1_767_225_600;

function lengthOf(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  let sum = 0;
  for (const child of Array.isArray(value) ? value : Object.values(value)) sum += lengthOf(child);
  return sum;
}

/** An estimate: four characters to a token. */
export const tokensOf = (value: Json | undefined): number => Math.ceil(lengthOf(value) / 4);

export const modelNameOf = (request: Request): string => modelOf(request) ?? 'scripted';

export const signatureOf = ({ seed }: Draft): string => Buffer.from(seed, 'hex').toString('base64');

/** The one tool that the request names, or all of them if it only demands some call. */
export function demanded(tools: Tool[], name: string | undefined, isRequired: boolean): Tool[] {
  if (name) return [{ name }];
  return isRequired ? tools : [];
}

function fits({ schema }: Tool, value: Json): boolean {
  const keys = isObject(value) ? Object.keys(value) : [];
  return (
    keys.every((key) => at(schema, 'properties', key) !== undefined) &&
    listAt(schema, 'required').every((key) => keys.includes(key as string))
  );
}

function callOf({ name, id, arguments: given = {}, rawArguments }: ScriptedCall, madeId: string): Call {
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
  const seed = hash('sha256', JSON.stringify([turn, textAt(request.body, 'previous_response_id'), reply]), 'hex');
  let { text = '', toolCalls = [] } = reply;
  if (json !== undefined) {
    // Frameworks that take structured output as a call add their tool after the user's.
    const tools = renderer.forced(request.body);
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
    thought: Math.min(output, tokensOf(reasoning)),
    seed,
  };
}
