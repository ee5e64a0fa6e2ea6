import type { Headers, Reply, Request } from '../../core/exchange.js';
import { apiOfDialect, apiOfRoute, PROVIDERS } from '../../dialects/apis.js';
import { dialectOf } from '../../dialects/choose.js';
import type { ErrorFormat, ErrorRow, ProviderError } from '../../dialects/scripting/errors.js';
import { whole } from '../../dialects/scripting/frames.js';

function formatOf(request: Request): ErrorFormat {
  const byPath = [...PROVIDERS.values()].findLast(({ errorPaths }) => errorPaths?.test(request.path));
  if (byPath) return byPath.errors ?? byPath.api.scripted.errors;
  const api = apiOfDialect(dialectOf(request));
  return api?.scripted.errors ?? PROVIDERS.get(request.route)?.errors ?? apiOfRoute(request.route).scripted.errors;
}

/** `retry-after` holds whole seconds. OpenAI's and Anthropic's SDKs prefer the finer header. */
const retryHeaders = (seconds: number): Headers => ({
  'retry-after': String(Math.ceil(seconds)),
  'retry-after-ms': String(Math.max(1, Math.round(seconds * 1000))),
});

/** An error with the status, headers and body that the request's provider gives it. `retryAfter` is in seconds. */
export function renderError(
  kind: ProviderError,
  request: Request,
  { retryAfter, message }: { retryAfter?: number; message?: string } = {},
): Reply {
  const format = formatOf(request);
  const [status, name, usual] = format.rows[kind];
  const row: ErrorRow = [status, name, message ?? usual];
  return whole(format.body(row, retryAfter), status, {
    ...format.headers?.(row),
    ...(retryAfter !== undefined && retryHeaders(retryAfter)),
  });
}

/** The frame with which the provider ends a stream that fails. `reply` has the frames that come before it. */
export function renderStreamError(request: Request, reply: Reply, message?: string): string {
  const own = apiOfDialect(dialectOf(request))?.scripted.errors;
  const format = own?.isRelayedInStream && reply.framing === 'sse' ? own : formatOf(request);
  return format.inStream(message ?? format.rows['server-error'][2], reply);
}
