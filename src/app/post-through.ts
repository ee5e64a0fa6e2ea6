import { type ErrorCode, RepriseError } from '../core/error.js';
import type { Environment, Exchange, Reply, Request } from '../core/exchange.js';
import { textAt, tryParse } from '../core/json.js';
import type { Post } from '../core/post.js';
import { clip, oneLine } from '../core/text.js';
import { keyHeaders } from '../upstream/key-headers.js';
import { stringifyExactly } from '../wire/json-number.js';

/** An exchange as its client can know it. */
export type Seen = Pick<Exchange, 'request' | 'reply' | 'status' | 'code'> & Partial<Pick<Exchange, 'outcome'>>;

/** An error of the proxy names Reprise for an SDK's sake, which our own output need not repeat. */
export const ownWords = (message: string): string => message.replace(/^Reprise: /, '');

/** Reprise's own calls to a model, through the proxy or take at `base`, so that they record and replay like any other. */
export const postThrough =
  (base: string, env: Environment, see?: (exchange: Seen) => void): Post =>
  async (route, path, body) => {
    const version = route === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : undefined;
    const headers = { 'content-type': 'application/json', ...version, ...keyHeaders(route, env) };
    const reply = await fetch(`${base}/${route}${path}`, { method: 'POST', headers, body: stringifyExactly(body) });
    const { status } = reply;
    const request: Request = { method: 'POST', route, path, query: '', headers: {}, form: 'json', body };
    const text = await reply.text().catch(() => {
      see?.({ request, status, code: 'upstream_failed' });
      throw new RepriseError('upstream_failed', `The reply of ${route}${path} broke off.`);
    });
    const code = (reply.headers.get('x-reprise-error') ?? undefined) as ErrorCode | undefined;
    const whole: Reply = {
      status,
      headers: Object.fromEntries(reply.headers),
      framing: 'whole',
      frames: [text],
      times: [],
    };
    see?.({ request, status, code, reply: code ? undefined : whole });
    const data = tryParse(text);
    if (reply.ok && data !== undefined) return data;
    const said = textAt(data, 'error', 'message') ?? clip(oneLine(text), 300);
    throw new RepriseError(
      code ?? 'upstream_failed',
      code ? ownWords(said) : `${route}${path} answered ${status}: ${said}`,
    );
  };
