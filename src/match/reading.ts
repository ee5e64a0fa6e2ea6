import type { Request } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import { isOpaqueKey, isSignedKey } from '../core/opaque-keys.js';
import { isGeneration } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import type { Reading } from './slots.js';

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
export interface Place {
  reading: Reading;
  /** The dotted path inside a message, while it may still lead to a call id. */
  path?: string;
  depth: number;
  isPayload?: boolean;
  /** The keys under which data becomes text for the model. */
  told?: RegExp;
}

export const DATA: Place = { reading: 'data', depth: 0 };
export const LITERAL: Place = { reading: 'literal', depth: 0 };
const BYTES: Place = { reading: 'bytes', depth: 0 };
const SETUP: Place = { reading: 'said', depth: 0 };
const MESSAGE: Place = { reading: 'said', depth: 0, path: '' };
const SETTING: Place = { ...DATA, told: TOLD_IN_SETTING };
const TOOL: Place = { ...DATA, told: TOLD_IN_TOOL };
const TOLD: Place = { reading: 'said', depth: 0, isPayload: true };

/** For a body that has no fields. */
export const placeOfBody = ({ form }: Request): Place => (form === 'json' ? DATA : form === 'text' ? BYTES : LITERAL);

export function placeOfField(field: string, dialect: Dialect, { form }: Pick<Request, 'form'>): Place {
  const { system, tools, messages } = dialect.fields;
  if (form !== 'json' || !isGeneration(dialect)) return DATA;
  if (messages.includes(field)) return MESSAGE;
  if (system.includes(field)) return SETUP;
  if (tools.includes(field)) return TOOL;
  return TOLD_IN_SETTING.test(field) ? SETUP : SETTING;
}

/** The place of what stands under `key`. `message` is the list item that it all belongs to. */
export function placeOfChild(place: Place, key: string, dialect: Dialect, message: Json): Place {
  if (place.reading === 'literal' || place.isPayload) return place;
  if (isOpaqueKey(key) || isSignedKey(key) || key === 'fileText') return LITERAL;
  if (place.told) return place.told.test(key) ? TOLD : place;
  // An A2A client makes up an id for each message that it sends, and the text is said to a model.
  if (place.reading === 'data') {
    if ((key !== 'messageId' && key !== 'text') || place.path !== undefined || !isA2a(message)) return place;
    return key === 'text' ? SETUP : { reading: 'call', depth: 0 };
  }
  if (FETCHED.test(key)) return DATA;
  if (PAYLOAD.has(key)) return TOLD;
  if (place.path === undefined || place.depth >= DEEPEST_ID) return SETUP;
  const path = place.path ? `${place.path}.${key}` : key;
  // An item id without a role is one that the server looks up.
  const reading = dialect.idRole(path, message) ?? (path === 'id' ? 'data' : 'said');
  return { reading, path, depth: place.depth + 1 };
}

function isA2a(part: Json): boolean {
  const message = Object(Object(part).message ?? part);
  return Array.isArray(message.parts ?? message.content) && typeof message.role === 'string';
}
