import type { Json } from './json.js';

/** Sends JSON to a model through the request path. `path` follows the route, as in `/v1/embeddings`. It throws unless the status is 2xx. */
export type Post = (route: string, path: string, body: Json) => Promise<Json>;
