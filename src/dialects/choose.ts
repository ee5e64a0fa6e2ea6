import { type Headers, MCP, type Request, SOCKET } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import { APIS, apiOfDialect, PROVIDERS } from './apis.js';
import type { Dialect } from './dialect.js';
import { generic } from './generic.js';
import { mcp } from './mcp.js';
import { socketApiOf } from './sockets.js';

const ENDPOINTS = APIS.flatMap(({ endpoints }) => endpoints);

/** For a provider's other paths, such as `/v1/models`: no conversation, but errors in the provider's shape. */
const GENERIC_BY_ROUTE = new Map(
  [...PROVIDERS].map(([route, { api }]) => [route, { ...generic, error: api.dialect.error }]),
);

const isPathEnough = (route: string): boolean => PROVIDERS.has(route) && !PROVIDERS.get(route)?.needsBodyShape;

/** Without the `body`, as for a request that could not be read, the path decides. */
export function dialectOf({
  method,
  route,
  path,
  body,
}: Pick<Request, 'method' | 'route' | 'path'> & { body?: Json }): Dialect {
  if (method === MCP) return mcp;
  if (method === SOCKET) return socketApiOf(path).dialect;
  const known = method === 'POST' && path.length < 2048 ? ENDPOINTS.find(([pattern]) => pattern.test(path)) : undefined;
  const [, dialect, hasShape] = known ?? [];
  if (dialect && (!hasShape || body === undefined || isPathEnough(route) || hasShape(body))) return dialect;
  return GENERIC_BY_ROUTE.get(route) ?? generic;
}

/** True for a dialect in which a model is asked for the next message of a conversation. */
export const isGeneration = (dialect: Dialect): boolean => dialect.fields.messages.length > 0;

/** The headers with which Reprise itself sends a JSON request, such as a recorded one, apart from the key. */
export const headersToSend = (request: Request): Headers => ({
  'content-type': 'application/json',
  ...apiOfDialect(dialectOf(request))?.clientHeaders,
  ...request.headers,
});

/** True for a request that asks only how large it is. */
export const countsTokens = ({ method, path }: Pick<Request, 'method' | 'path'>): boolean =>
  method === 'POST' && /(?:\/count[_-]tokens(?::rawPredict)?|\/input_tokens|:countTokens)$/.test(path);
