import { type ErrorCode, RepriseError } from '../core/error.js';
import type { Environment, Exchange, Headers, Reply, Request } from '../core/exchange.js';
import { textAt, tryParse } from '../core/json.js';
import { type Post, postRequest } from '../core/post.js';
import { clip, oneLine } from '../core/text.js';
import { headersToSend } from '../dialects/choose.js';
import { keyHeaders } from '../upstream/key-headers.js';
import { stringifyExactly } from '../wire/json-number.js';

/** The parts of an exchange that its client can see. */
export type ClientExchange = Pick<Exchange, 'request' | 'reply' | 'status' | 'code'> &
  Partial<Pick<Exchange, 'outcome'>>;

/** The proxy's errors begin with "Reprise: " for users who see them through an SDK. Our own output drops that. */
export const withoutReprisePrefix = (message: string): string => message.replace(/^Reprise: /, '');

/** Sends a JSON request, with the user's key, to the proxy or take at `base`. */
export function sendThrough(base: string, env: Environment, request: Request, signal?: AbortSignal): Promise<Response> {
  const { route, path, query, body } = request;
  return fetch(`${base}/${route}${path}${query && `?${query}`}`, {
    method: 'POST',
    headers: { ...headersToSend(request), ...keyHeaders(route, env) },
    body: stringifyExactly(body),
    // Following a redirect would send the key past the proxy, to any host.
    redirect: 'manual',
    signal,
  });
}

/**
 * Reprise's own calls to a model, through the proxy or take at `base`, so that they record and replay like any other.
 */
export const postThrough =
  (
    base: string,
    env: Environment,
    { headers, see }: { headers?: Headers; see?: (exchange: ClientExchange) => void } = {},
  ): Post =>
  async (route, path, body) => {
    const request = postRequest(route, path, body);
    Object.assign(request.headers, headers);
    const reply = await sendThrough(base, env, request);
    const { status } = reply;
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
      code ? withoutReprisePrefix(said) : `${route}${path} answered ${status}: ${said}`,
    );
  };
