import type { Headers, Request } from './exchange.js';
import type { Json } from './json.js';

/**
 * Sends JSON to a model through the proxy, and throws unless the status is 2xx. `path` follows the route, as in
 * `/v1/embeddings`.
 */
export type Post = (route: string, path: string, body: Json) => Promise<Json>;

/** The request of a `Post`, without a key. */
export function postRequest(route: string, path: string, body: Json): Request {
  const headers: Headers = route === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : {};
  return { method: 'POST', route, path, query: '', headers, form: 'json', body };
}
