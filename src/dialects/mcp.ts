import { at, isObject, type Json, type JsonObject, listAt, textAt, without } from '../core/json.js';
import { errorIf, type Words, wordsOf } from './content.js';
import type { Dialect } from './dialect.js';
import { generic } from './generic.js';

const OWN = 'io.modelcontextprotocol/';
export const VERSION_KEY = `${OWN}protocolVersion`;
export const SUBSCRIPTION_KEY = `${OWN}subscriptionId`;

export const RPC_ERRORS = { parse: -32700, invalid: -32600, unknownMethod: -32601, internal: -32603 };

export const methodOf = (message: Json | undefined): string | undefined => textAt(message, 'method');
export const isRequest = (message: Json | undefined): boolean => !!methodOf(message) && at(message, 'id') !== undefined;
export const isResponse = (message: Json | undefined): boolean =>
  isObject(message) && !methodOf(message) && ('result' in message || 'error' in message);
/** True for a request of revision 2026-07-28 or later, which needs no handshake. */
export const isStateless = (message: Json): boolean => at(message, 'params', '_meta', VERSION_KEY) !== undefined;

/** The tool or prompt that a request is for. */
export const subjectOf = (message: Json): string | undefined =>
  /^(?:tools\/call|prompts\/get)$/.test(methodOf(message) ?? '') ? textAt(message, 'params', 'name') : undefined;

export function pathOf(message: Json): string {
  const subject = subjectOf(message);
  return `/${methodOf(message)}${subject === undefined ? '' : `/${subject}`}`;
}

/**
 * `setup` prepares a connection, and has to be said again to a server that joins late. `list` describes what the
 * server offers, and `read` its data. `neutral` neither depends on calls nor changes them.
 */
type MethodKind = 'setup' | 'list' | 'read' | 'neutral' | 'call';
const KINDS: [RegExp, MethodKind][] = [
  [
    /^(?:initialize|notifications\/initialized|logging\/setLevel|resources\/(?:un)?subscribe|subscriptions\/listen)$/,
    'setup',
  ],
  [/^(?:server\/discover|(?:tools|prompts|resources\/templates)\/list|prompts\/get|completion\/complete)$/, 'list'],
  [/^resources\/(?:list|read)$/, 'read'],
  [/^(?:ping$|tasks\/|notifications\/)/, 'neutral'],
];

export function kindOfMessage(message: Json): MethodKind {
  const method = methodOf(message);
  if (method === 'tools/call') return 'call';
  if (!method || (!isRequest(message) && method !== 'notifications/initialized')) return 'neutral';
  return KINDS.find(([pattern]) => pattern.test(method))?.[1] ?? 'call';
}

/** How often a client shakes hands or asks what there is, is no part of what a test means. */
export const isRepeatable = (message: Json): boolean =>
  kindOfMessage(message) === 'setup' || /^(?:server\/discover|(?!tasks).*\/list)$/.test(methodOf(message) ?? '');

export const isPoll = (message: Json): boolean => methodOf(message) === 'tasks/get';

export const taskBegunBy = (response: Json | undefined): string | undefined =>
  textAt(response, 'result', 'task', 'taskId') ?? textAt(response, 'result', 'taskId');

/** True for a response which says that a task is over. It never changes again. */
export const endsTask = (response: Json | undefined): boolean =>
  /^(?:completed|failed|cancelled)$/.test(textAt(response, 'result', 'status') ?? '');

const isEmpty = (value: Json | undefined): boolean => value === null || (isObject(value) && !Object.keys(value).length);
const withoutEmpty = (object: JsonObject, ...keys: string[]): JsonObject =>
  without(object, ...keys.filter((key) => isEmpty(object[key])));

/** Drops what only names the client or the call: its name and version, tokens, traces and vendors' own `_meta`. */
function plainBody(body: JsonObject): JsonObject {
  if (!isObject(body.params)) return withoutEmpty(body, 'params');
  let params = body.method === 'initialize' ? without(body.params, 'clientInfo') : body.params;
  if (isObject(params._meta)) {
    const keys = Object.keys(params._meta).filter((key) => !key.startsWith(OWN) || key === `${OWN}clientInfo`);
    params = { ...params, _meta: without(params._meta, ...keys) };
  }
  params = withoutEmpty(params, '_meta', 'arguments');
  return params === body.params && !isEmpty(params) ? body : withoutEmpty({ ...body, params }, 'params');
}

function resultWords(result: Json): Words {
  const listed = ['tools', 'prompts', 'resources', 'resourceTemplates'].find((key) => at(result, key));
  if (listed) {
    const names = listAt(result, listed).map((item) => textAt(item, 'name'));
    return { text: `${listed}: ${names.join(', ')}` };
  }
  const messages = listAt(result, 'messages').map((message) => at(message, 'content') ?? null);
  const { text, full } = wordsOf([...listAt(result, 'content'), ...listAt(result, 'contents'), ...messages]);
  const label = at(result, 'isError') ? 'error: ' : '';
  return { text: label + (text || JSON.stringify(result)), ...(full && { full: label + full }) };
}

/** JSON-RPC messages under `/mcp/NAME` and `reprise mcp`. */
export const mcp: Dialect = {
  ...generic,
  name: 'mcp',
  plainBody,
  read(data, answer) {
    const [result, error] = [at(data, 'result'), at(data, 'error', 'message')];
    if (result !== undefined) answer.add({ kind: 'result', ...resultWords(result), ...errorIf(at(result, 'isError')) });
    else if (error !== undefined) answer.add({ kind: 'result', text: `error: ${error}`, isError: true });
    else if (isRequest(data))
      answer.add({ kind: 'call', name: methodOf(data), text: JSON.stringify(at(data, 'params') ?? {}) });
  },
  error: (_, code, message) => ({
    body: { jsonrpc: '2.0', id: null, error: { code: RPC_ERRORS.internal, message, data: { code } } },
  }),
};
