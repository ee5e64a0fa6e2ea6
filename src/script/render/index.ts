import type { Reply, Request } from '../../core/exchange.js';
import { APIS, apiOfDialect } from '../../dialects/apis.js';
import { dialectOf } from '../../dialects/choose.js';
import { type Renderer, tokensOf } from '../../dialects/scripting/draft.js';
import { whole } from '../../dialects/scripting/frames.js';
import type { ScriptedReply } from '../scripted-reply.js';
import { draftOf } from './draft.js';

export { renderEmbeddings } from './embeddings.js';
export { renderError, renderStreamError } from './errors.js';

const TOKEN_COUNTS = APIS.flatMap(({ scripted }) => scripted.tokenCount ?? []);

const tokenCountOf = ({ method, path }: Request) =>
  method === 'POST' ? TOKEN_COUNTS.find((count) => count.path.test(path)) : undefined;

function rendererOf(request: Request): Renderer | undefined {
  const renderer = apiOfDialect(dialectOf(request))?.scripted.renderer;
  // No provider would answer a body that is not JSON, so neither does a script.
  return request.form === 'json' && renderer?.paths?.test(request.path) !== false ? renderer : undefined;
}

export const canRender = (request: Request): boolean => rendererOf(request) !== undefined;

/**
 * The reply as the request's provider would send it, or a count if it asks for one. Undefined for any other request.
 */
export function renderReply(reply: ScriptedReply, request: Request, turn: number): Reply | undefined {
  const count = tokenCountOf(request);
  if (count) return whole(count.body(reply.usage?.input ?? tokensOf(request.body)));
  const renderer = rendererOf(request);
  return renderer?.render(draftOf(reply, request, turn, renderer), request);
}
