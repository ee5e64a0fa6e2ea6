import type { Request } from '../core/exchange.js';
import type { Json, JsonObject } from '../core/json.js';
import { isOpaqueKey, isSignedKey } from '../core/opaque-keys.js';
import { isGeneration } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import type { TextRole } from './slots.js';

/** Keys under which a message names something for the provider to fetch. */
const FETCHED = /ur[li]$|^(?:file_?(?:id|ids|data)|container(?:_id)?|vector_store_ids|audio|cachedContent)$/i;
/** Keys under which a tool's own data begins: no key inside it means anything to the provider. */
const PAYLOAD = new Set([
  'input',
  'args',
  'arguments',
  'response',
  'json',
  'parameters',
  'input_schema',
  'inputSchema',
]);
/** What the model reads of the settings and of a tool. The rest, such as a library to search, is for the provider. */
const TOLD_IN_SETTING = /(?:schema|variables)$|^(?:format|documents|tool_results|prediction)$/i;
const TOLD_IN_TOOL = /(?:schema|description)$|^(?:format|name|parameters|input_examples)$/i;
const DEEPEST_ID = 3;

/** Where in a request a value stands, as far as that decides how its text is read. */
export interface RequestPosition {
  role: TextRole;
  /** The dotted path inside a message, while it may still lead to a call id. */
  path?: string;
  depth: number;
  isPayload?: boolean;
  /** The keys under which data becomes text for the model. */
  told?: RegExp;
}

export const DATA: RequestPosition = { role: 'data', depth: 0 };
export const LITERAL: RequestPosition = { role: 'literal', depth: 0 };
const BYTES: RequestPosition = { role: 'bytes', depth: 0 };
const SETUP: RequestPosition = { role: 'said', depth: 0 };
const MESSAGE: RequestPosition = { role: 'said', depth: 0, path: '' };
const SETTING: RequestPosition = { ...DATA, told: TOLD_IN_SETTING };
const TOOL: RequestPosition = { ...DATA, told: TOLD_IN_TOOL };
const TOLD: RequestPosition = { role: 'said', depth: 0, isPayload: true };

/** For a body that has no fields. */
export const positionOfBody = ({ form }: Request): RequestPosition =>
  form === 'json' ? DATA : form === 'text' ? BYTES : LITERAL;

export function positionOfField(field: string, dialect: Dialect, { form }: Pick<Request, 'form'>): RequestPosition {
  const { system, tools, messages } = dialect.fields;
  if (form !== 'json' || !isGeneration(dialect)) return DATA;
  if (messages.includes(field)) return MESSAGE;
  if (system.includes(field)) return SETUP;
  if (tools.includes(field)) return TOOL;
  return TOLD_IN_SETTING.test(field) ? SETUP : SETTING;
}

/** The position of what stands under `key` in `parent`. `message` is the list item that it all belongs to. */
export function positionOfChild(
  position: RequestPosition,
  parent: JsonObject,
  key: string,
  dialect: Dialect,
  message: Json,
): RequestPosition {
  if (position.role === 'literal' || position.isPayload) return position;
  if (isOpaqueKey(key) || isSignedKey(key) || key === 'fileText') return LITERAL;
  if (position.told) return position.told.test(key) ? TOLD : position;
  // An A2A client makes up an id for each message that it sends, and the text is said to a model.
  if (position.role === 'data') {
    if ((key !== 'messageId' && key !== 'text') || position.path !== undefined || !isA2a(message)) return position;
    return key === 'text' ? SETUP : { role: 'call', depth: 0 };
  }
  const given = dialect.valueRole?.(key, parent);
  if (given === 'signed') return LITERAL;
  if (given === 'fetched' || FETCHED.test(key)) return DATA;
  if (given === 'payload' || PAYLOAD.has(key)) return TOLD;
  if (position.path === undefined || position.depth >= DEEPEST_ID) return SETUP;
  const path = position.path ? `${position.path}.${key}` : key;
  // An item id without a role is one that the server looks up.
  const role = dialect.idRole(path, message) ?? (path === 'id' ? 'data' : 'said');
  return { role, path, depth: position.depth + 1 };
}

function isA2a(part: Json): boolean {
  const message = Object(Object(part).message ?? part);
  return Array.isArray(message.parts ?? message.content) && typeof message.role === 'string';
}
