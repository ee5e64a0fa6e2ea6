import { MCP, type Recording, type Reply, type Request } from '../../../../core/exchange.js';
import { at, isObject, type Json, listAt, mapStrings, textAt, tryParse, without } from '../../../../core/json.js';
import { PLACEHOLDER } from '../../../../core/placeholder.js';
import { isResponse, methodOf } from '../../../../dialects/mcp.js';
import type { Redactor } from '../../../../redact/redactor.js';
import { eventsOf } from '../../../../wire/event.js';
import { parseExactly, stringifyExactly } from '../../../../wire/json-number.js';

/** A value that differs. One side is missing if only the other has it. */
export interface ToolChange {
  path: string;
  before?: string;
  after?: string;
}

/** The order of these lists means nothing in a schema. */
const SCHEMA_SET = /Schema(?:\..+)?\.(?:required|enum|type)$/;

/** A secret's placeholder depends on the machine that has it. */
const plain = (value: Json): Json => mapStrings(value, (text) => text.replace(PLACEHOLDER, 'REDACTED'));

function changesAt(path: string, before: Json | undefined, after: Json | undefined): ToolChange[] {
  const inside = (key: string | number): ToolChange[] =>
    changesAt(
      typeof key === 'number' ? `${path}[${key}]` : `${path}${path && '.'}${key}`,
      at(before, key),
      at(after, key),
    );
  if (isObject(before) && isObject(after)) return Object.keys({ ...before, ...after }).flatMap(inside);
  const areLists = Array.isArray(before) && Array.isArray(after);
  if (areLists && !SCHEMA_SET.test(path))
    return [...(before.length > after.length ? before : after).keys()].flatMap(inside);
  const spell = (value: Json | undefined): string | undefined =>
    value === undefined ? undefined : stringifyExactly(areLists ? (value as Json[]).toSorted() : value);
  return spell(before) === spell(after) ? [] : [{ path, before: spell(before), after: spell(after) }];
}

export const changesOf = (before: Json, after: Json): ToolChange[] => changesAt('', plain(before), plain(after));

/** Redacts a live value as a recording is, where a pattern may know a secret by the name of its field. */
export function asRecorded(value: Json, redactor: Redactor): Json {
  const request: Request = { method: MCP, route: '', path: '', query: '', headers: {}, form: 'none', body: null };
  const reply: Reply = { status: 200, headers: {}, framing: 'lines', frames: [stringifyExactly(value)], times: [0] };
  return parseExactly(redactor.reply(reply, request).frames.join(''));
}

/** What of a tool's definition a model or a client acts on. */
export const definitionOf = (tool: Json): Json => (isObject(tool) ? without(tool, '_meta', 'icons') : tool);

/** What a response tells the model. Servers often send JSON as text, which is compared by value. */
export function resultOf(response: Json): Json {
  const result = at(response, 'result');
  if (!isObject(result)) return { isError: true, error: at(response, 'error') ?? null };
  const content = listAt(result, 'content').map((block) => {
    if (!isObject(block)) return block;
    const text = textAt(block, 'text') ?? '';
    const isData = /^\s*[[{]/.test(text) && tryParse(text) !== undefined;
    return { ...without(block, '_meta'), ...(isData && { text: parseExactly(text) }) };
  });
  return { ...without(result, '_meta', 'resultType'), content, isError: !!result.isError };
}

export function responseOf({ reply }: Recording): Json | undefined {
  const event = eventsOf(reply).findLast(({ data }) => isResponse(data));
  return event && parseExactly(event.payload);
}

/** A fresh server has not had the calls that came before such a one. */
export const followsWrite = ({ channel = {} }: Recording): boolean =>
  !!(channel.after?.length || channel.during?.length || channel.since);

/** Why a recorded call must not be made again, or would prove nothing; undefined if it may be. */
export function whyNotAgain(recording: Recording, liveTool: Json): string | undefined {
  const { request, reply, channel } = recording;
  const response = responseOf(recording);
  if (!channel?.readOnly) return 'it was not marked read-only';
  if (at(liveTool, 'annotations', 'readOnlyHint') !== true) return 'it is no longer marked read-only';
  if (followsWrite(recording)) return 'it followed a write';
  if (!response) return 'it has no recorded result';
  if (JSON.stringify(at(request.body, 'params', 'arguments') ?? {}).match(PLACEHOLDER))
    return 'its arguments hold a secret';
  const hasRounds = ['task', 'taskId', 'inputRequests', 'inputResponses', 'requestState'].some(
    (key) => at(request.body, 'params', key) ?? at(response, 'result', key),
  );
  const asksBack = eventsOf(reply).some(({ data }) => /^(?:sampling|elicitation)\//.test(methodOf(data) ?? ''));
  return hasRounds || asksBack ? 'it takes more than one exchange' : undefined;
}
