import type { Reply, Request } from '../../core/exchange.js';
import { dialectOf } from '../../dialects/choose.js';
import type { ScriptedReply } from '../scripted-reply.js';
import { anthropic } from './anthropic.js';
import { bedrock } from './bedrock.js';
import { cohere } from './cohere.js';
import { draftOf, type Renderer, tokensOf } from './draft.js';
import { whole } from './frames.js';
import { gemini } from './gemini.js';
import { ollama } from './ollama.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';

export { renderEmbeddings } from './embeddings.js';
export { renderError, renderStreamError } from './errors.js';

/** By dialect. Where one covers several APIs, the pattern says which paths can be rendered. */
const RENDERERS = new Map(
  Object.entries<[Renderer, RegExp?]>({
    'openai-chat': [openaiChat],
    'openai-responses': [openaiResponses, /\/responses$/],
    anthropic: [anthropic],
    gemini: [gemini],
    bedrock: [bedrock, /\/converse(?:-stream)?$|amazon\.nova-(?!canvas|reel|.*embed)/],
    ollama: [ollama],
    cohere: [cohere, /\/v2\/chat$/],
  }),
);

const COUNTS: [RegExp, (count: number) => object][] = [
  [/\/messages\/count_tokens$|\/count-tokens:rawPredict$/, (input_tokens) => ({ input_tokens })],
  [/\/responses\/input_tokens$/, (input_tokens) => ({ object: 'response.input_tokens', input_tokens })],
  [/:countTokens$/, (totalTokens) => ({ totalTokens })],
  [/\/model\/.+\/count-tokens$/, (inputTokens) => ({ inputTokens })],
];

const countOf = ({ method, path }: Request) =>
  method === 'POST' ? COUNTS.find(([pattern]) => pattern.test(path))?.[1] : undefined;

function rendererOf(request: Request): Renderer | undefined {
  const [renderer, paths] = RENDERERS.get(dialectOf(request).name) ?? [];
  // No provider would answer a body that is not JSON, so neither does a script.
  return request.form === 'json' && paths?.test(request.path) !== false ? renderer : undefined;
}

export const canRender = (request: Request): boolean => rendererOf(request) !== undefined;

/** The reply as the request's provider would send it, or a count if it asks for one. Undefined for any other request. */
export function renderReply(reply: ScriptedReply, request: Request, turn: number): Reply | undefined {
  const count = countOf(request);
  if (count) return whole(count(reply.usage?.input ?? tokensOf(request.body)));
  const renderer = rendererOf(request);
  return renderer?.render(draftOf(reply, request, turn, renderer), request);
}
