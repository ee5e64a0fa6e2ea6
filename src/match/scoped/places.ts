// A rule can be scoped to a place of a request, such as `result of Bash`, `call to get_order` or `system prompt`.
import { MCP, type Request } from '../../core/exchange.js';
import { at, isItemList, isObject, type Json, listAt } from '../../core/json.js';
import { isFromModel, type Step } from '../../core/step.js';
import { isGeneration } from '../../dialects/choose.js';
import { type Dialect, isOneResult } from '../../dialects/dialect.js';
import { subjectOf } from '../../dialects/mcp.js';
import type { Path } from '../../wire/json-literals.js';

/** A message, one block of it, or another top-level value, with where it stands in the body. */
export interface Section {
  path: Path;
  value: Json;
  place: string;
}

const RESULT = 'result of ';
const CALL = 'call to ';
/** A request that continues a conversation which the provider keeps does not show whose result it holds. */
const UNKNOWN_TOOL = 'a tool';
export const MODELS_WORDS = 'assistant message';
/** How a dialect names a block that holds a picture. */
const PICTURE = /^\[(?:\w*image\w*|inline_?data)\]$/i;

export const resultOf = (tool: string): string => RESULT + tool;
export const callTo = (tool: string): string => CALL + tool;
export const toolOf = (place: string): string | undefined =>
  place.startsWith(RESULT) ? place.slice(RESULT.length) : undefined;
export const isCall = (place: string): boolean => place.startsWith(CALL);

export const urlOf = ({ path, query }: Request): string => (query ? `${path}?${query}` : path);

/** The place of a request's URL, and of all its body unless that is a conversation. */
export function placeOfRequest({ method, route, body }: Request): string {
  const tool = method === MCP ? subjectOf(body) : undefined;
  return tool ? callTo(tool) : `request to ${route}`;
}

/** The blocks and tool calls of a message, each with its step, or else the message as a whole. */
function blocksOf(message: Json, dialect: Dialect): { path: Path; step?: Step }[] {
  const fields = [dialect.blocksField ?? 'content', 'tool_calls'];
  if (!isObject(message) || isOneResult(message, dialect) || !fields.some((field) => isItemList(message[field])))
    return [{ path: [], step: dialect.steps(message)[0] }];
  const stepOf = (field: string, value: Json): Step | undefined =>
    dialect.steps({ ...message, ...Object.fromEntries(fields.map((each) => [each, null])), [field]: value })[0];
  return fields.flatMap((field) => {
    const value = message[field];
    if (!Array.isArray(value)) return value ? { path: [field], step: stepOf(field, value) } : [];
    return value.map((block, index) => ({ path: [field, index], step: stepOf(field, [block]) }));
  });
}

function messageSections(body: Json, field: string, dialect: Dialect): Section[] {
  const names = new Map<string | undefined, string | undefined>();
  /** Calls with no id are answered in their order. */
  const unanswered: (string | undefined)[] = [];
  let lastResult: string | undefined;
  const placeOf = (step: Step | undefined): string => {
    if (step && isFromModel(step)) lastResult = undefined;
    if (step?.kind === 'call') {
      if (step.id) names.set(step.id, step.name);
      else unanswered.push(step.name);
      return callTo(step.name ?? UNKNOWN_TOOL);
    }
    if (step?.kind === 'result') {
      const inOrder = step.id ? undefined : unanswered.shift();
      lastResult = resultOf(step.name ?? names.get(step.id) ?? inOrder ?? UNKNOWN_TOOL);
      return lastResult;
    }
    // Where a result cannot hold a picture, clients send it in a user's message straight after.
    if (step?.kind === 'user') return (PICTURE.test(step.text) && lastResult) || 'user message';
    return step?.kind === 'system' ? 'system prompt' : MODELS_WORDS;
  };
  return listAt(body, field).flatMap((message, index) =>
    blocksOf(message, dialect).map(({ path, step }) => ({
      path: [field, index, ...path],
      value: at(message, ...path) as Json,
      place: placeOf(step),
    })),
  );
}

function placeOfField(field: string, request: Request, dialect: Dialect): string {
  const { system, tools, messages } = dialect.fields;
  if (messages.includes(field)) return 'user message';
  if (system.includes(field)) return 'system prompt';
  if (tools.includes(field)) return 'tools';
  return isGeneration(dialect) ? `field ${field}` : placeOfRequest(request);
}

/** `body` is that of the request, as it was sent or in plain form. */
export function sectionsOf(request: Request, body: Json, dialect: Dialect): Section[] {
  if (!isObject(body)) return [{ path: [], value: body, place: placeOfRequest(request) }];
  return Object.entries(body).flatMap(([field, value]) => {
    if (dialect.fields.messages.includes(field) && Array.isArray(value)) return messageSections(body, field, dialect);
    const place = placeOfField(field, request, dialect);
    return isItemList(value)
      ? value.map((item, index) => ({ path: [field, index], value: item, place }))
      : { path: [field], value, place };
  });
}

/** The top-level lists other than the messages, such as the tools, each as a whole. */
export function listSectionsOf(request: Request, body: Json, dialect: Dialect): Section[] {
  return Object.entries(isObject(body) ? body : {})
    .filter(([field, value]) => isItemList(value) && !dialect.fields.messages.includes(field))
    .map(([field, value]) => ({ path: [field], value, place: placeOfField(field, request, dialect) }));
}

/** Calls `visit` for each string and number of a value, with its nearest key. */
export function eachLeaf(value: Json, key: string, visit: (leaf: string | number, key: string) => void): void {
  if (typeof value === 'string' || typeof value === 'number') visit(value, key);
  else if (Array.isArray(value)) for (const item of value) eachLeaf(item, key, visit);
  else if (isObject(value)) for (const [own, child] of Object.entries(value)) eachLeaf(child, own, visit);
}

export const keyOf = (path: Path): string => String(path.findLast((key) => typeof key === 'string') ?? '');

/** Under these keys stands whatever was said or returned, so they tell nothing about it. */
const WRAPPER_KEY = /^(?:content|text|output|arguments|input|instructions|system|prompt|)$/;
const LONGEST_KEYED = 300;

/**
 * The text in which a template looks for a string or number. A short value of a JSON object is spelled with its key, as
 * in `"ticket":"x81k"`, so that one template fits both JSON text and the objects that Gemini and MCP take.
 */
export function spelled(leaf: string | number, key: string): { text: string; offset: number } {
  const text = String(leaf);
  if (WRAPPER_KEY.test(key) || text.length > LONGEST_KEYED || text.includes('\n')) return { text, offset: 0 };
  const quote = /^-?\d[\d.e-]*$/.test(text) ? '' : '"';
  return { text: `"${key}":${quote}${text}${quote}`, offset: key.length + 3 + quote.length };
}
