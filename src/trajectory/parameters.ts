import type { Request } from '../core/exchange.js';
import { isObject, type JsonObject, mapStrings, without } from '../core/json.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { EXACT_NUMBER } from '../wire/json-number.js';

/** Bedrock's `toolConfig` and a socket's `session` or `setup` hold parameters beside these. */
const PROMPT_AND_TOOLS = ['tools', 'instructions', 'systemInstruction', 'system_instruction', 'parts', 'role'];

/** All of a request to a model but the model's name, the system prompt, the tools and the messages. */
export function parametersOf(request: Request): JsonObject | undefined {
  const dialect = dialectOf(request);
  if (!isGeneration(dialect) || !isObject(request.body)) return undefined;
  const { system, tools, messages } = dialect.fields;
  // The AI SDK copies its HTTP headers into the body.
  const headers = dialect.bookkeeping.filter((field) => field === 'headers');
  const parameters = { ...without(request.body, 'model', ...headers, ...system, ...tools, ...messages) };
  for (const field of [...system, ...tools]) {
    const value = request.body[field];
    const rest = isObject(value) ? without(value, ...PROMPT_AND_TOOLS) : {};
    if (Object.keys(rest).length) parameters[field] = rest;
  }
  // A number that a double cannot hold is given as text, and not rounded.
  return mapStrings(parameters, (text) => text.replace(EXACT_NUMBER, '')) as JsonObject;
}
