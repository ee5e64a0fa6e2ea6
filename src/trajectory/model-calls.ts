import type { Request } from '../core/exchange.js';
import { at, isObject, listAt, tryParse } from '../core/json.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { modelOf } from '../dialects/conversation.js';
import { ROUTES } from '../upstream/routes.js';

/** LiteLLM labels its JSON for Ollama as `application/octet-stream`, so that it is stored as text. */
export function withParsedBody(request: Request): Request {
  const body = request.form === 'text' ? tryParse(request.body as string) : undefined;
  return isObject(body) ? { ...request, form: 'json', body } : request;
}

/** A provider's route, or a body that names a model and gives it something to read. */
export function isModelApi(request: Request): boolean {
  if (ROUTES.has(request.route)) return true;
  const fields = [...dialectOf(request).fields.messages, 'input', 'prompt'];
  return !!modelOf(request) && fields.some((field) => at(request.body, field));
}

/** A path alone does not tell: a shop may have `/messages` too, and a survey `/responses`. */
export function callsModel(request: Request): boolean {
  const dialect = dialectOf(request);
  const hasRoles = (field: string): boolean => listAt(request.body, field).some((message) => at(message, 'role'));
  return (
    isGeneration(dialect) &&
    (request.method !== 'POST' || isModelApi(request) || dialect.fields.messages.some(hasRoles))
  );
}
