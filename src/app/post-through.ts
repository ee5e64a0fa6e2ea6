import { type ErrorCode, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { textAt, tryParse } from '../core/json.js';
import type { Post } from '../core/post.js';
import { clip, oneLine } from '../core/text.js';
import { keyHeaders } from '../upstream/key-headers.js';
import { stringifyExactly } from '../wire/json-number.js';

/** Reprise's own calls to a model, through the proxy or take at `base`, so that they record and replay like any other. */
export const postThrough =
  (base: string, env: Environment): Post =>
  async (route, path, body) => {
    const version = route === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : undefined;
    const headers = { 'content-type': 'application/json', ...version, ...keyHeaders(route, env) };
    const reply = await fetch(`${base}/${route}${path}`, { method: 'POST', headers, body: stringifyExactly(body) });
    const text = await reply.text();
    const data = tryParse(text);
    if (reply.ok && data !== undefined) return data;
    const said = textAt(data, 'error', 'message') ?? clip(oneLine(text), 300);
    const code = reply.headers.get('x-reprise-error') as ErrorCode | null;
    throw new RepriseError(
      code ?? 'upstream_failed',
      code ? said : `${route}${path} answered ${reply.status}: ${said}`,
    );
  };
