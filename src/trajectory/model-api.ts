import type { Reply, Request } from '../core/exchange.js';
import { at, isObject, tryParse } from '../core/json.js';
import { dialectOf } from '../dialects/choose.js';
import { modelOf } from '../dialects/conversation.js';
import { ROUTES } from '../upstream/routes.js';

/** LiteLLM labels its JSON for Ollama as `application/octet-stream`, so that it is stored as text. */
export function withParsedBody(request: Request): Request {
  const body = request.form === 'text' ? tryParse(request.body as string) : undefined;
  return isObject(body) ? { ...request, form: 'json', body } : request;
}

/** Parsing the body may change the dialect. The frames are then copied, as `answerOf` caches by their list. */
export function readable<T extends { request: Request; reply: Reply }>(exchange: T): T {
  const { reply } = exchange;
  const request = withParsedBody(exchange.request);
  return request === exchange.request
    ? exchange
    : { ...exchange, request, reply: { ...reply, frames: [...reply.frames] } };
}

/** A provider's route, or a body that names a model and gives it something to read. */
export function isModelApi(request: Request): boolean {
  if (ROUTES.has(request.route)) return true;
  const fields = [...dialectOf(request).fields.messages, 'input', 'prompt'];
  return !!modelOf(request) && fields.some((field) => at(request.body, field));
}
