import { MCP, type Request, SOCKET } from '../core/exchange.js';
import { at, type Json, textAt } from '../core/json.js';
import { anthropic } from './anthropic.js';
import { bedrock } from './bedrock.js';
import { cohere } from './cohere.js';
import type { Dialect } from './dialect.js';
import { gemini } from './gemini.js';
import { generic } from './generic.js';
import { mcp } from './mcp.js';
import { ollama } from './ollama.js';
import { openaiChat } from './openai-chat.js';
import { openaiResponses } from './openai-responses.js';
import { socketApiOf } from './sockets.js';

const anthropicOnBedrock: Dialect = { ...anthropic, error: bedrock.error, refusalStatus: undefined };

type Shape = (body: Json | undefined) => boolean;
const hasAny = (body: Json | undefined, ...fields: string[]): boolean =>
  fields.some((field) => at(body, field) !== undefined);
const hasModel: Shape = (body) => textAt(body, 'model') !== undefined;
const hasMessages: Shape = (body) => textAt(body, 'messages', 0, 'role') !== undefined;
const isChat: Shape = (body) => hasMessages(body) || (hasModel(body) && hasAny(body, 'messages', 'prompt'));
/** Azure's deployments and local servers need no model. */
const isCompletion: Shape = (body) =>
  isChat(body) || (hasAny(body, 'prompt') && hasAny(body, 'max_tokens', 'n_predict', 'temperature', 'stream'));
/** A stored prompt may bring the model. */
const isResponse: Shape = (body) =>
  (hasModel(body) && hasAny(body, 'input', 'instructions', 'previous_response_id', 'conversation')) ||
  hasAny(at(body, 'prompt'), 'id');

/** Other APIs have such paths too, as in `/surveys/1/responses`, so some need a body of the right shape as well. */
const BY_PATH: [RegExp, Dialect, Shape?][] = [
  [/\/chat\/completions$/, openaiChat, (body) => hasAny(body, 'messages')],
  [/\/completions$/, openaiChat, isCompletion],
  [/\/responses(?:\/compact|\/input_tokens)?$/, openaiResponses, isResponse],
  [/(?<!\/(?:threads|conversations)\/[^/]+)\/messages(?:\/count_tokens)?$/, anthropic, isChat],
  [/\/publishers\/anthropic\/.*:(?:streamR|r)awPredict$/, anthropic],
  [/\/publishers\/mistralai\/.*:(?:streamR|r)awPredict$/, openaiChat],
  [/:(?:generateContent|streamGenerateContent|countTokens)$/, gemini],
  [/\/model\/.*anthropic\..*\/invoke(?:-with-response-stream)?$/, anthropicOnBedrock],
  [/\/model\/.+\/(?:converse(?:-stream)?|invoke(?:-with-response-stream)?)$/, bedrock],
  [
    /\/async-invoke$/,
    { ...generic, error: bedrock.error, bookkeeping: ['clientRequestToken'] },
    (body) => hasAny(body, 'modelId'),
  ],
  [/\/api\/(?:chat|generate)$/, ollama, hasModel],
  [/\/v[12]\/(?:chat|generate)$/, cohere, (body) => isChat(body) || hasAny(body, 'message', 'prompt')],
];

/** At a provider's own route, the path is enough. */
const PROVIDER = /^(?:openai|azure|anthropic|ollama|cohere|bedrock|openrouter|groq|mistral|xai|deepseek)$/;

/** Outside a conversation the path says nothing about the shape of errors, so the route does. */
const BY_ROUTE = new Map(
  Object.entries({ anthropic, gemini, vertex: gemini, bedrock, ollama, cohere }).map(([route, { error }]) => [
    route,
    { ...generic, error },
  ]),
);

/** Without the `body`, as for a request that could not be read, the path decides. */
export function dialectOf({
  method,
  route,
  path,
  body,
}: Pick<Request, 'method' | 'route' | 'path'> & { body?: Json }): Dialect {
  if (method === MCP) return mcp;
  if (method === SOCKET) return socketApiOf(path).dialect;
  const known = method === 'POST' && path.length < 2048 ? BY_PATH.find(([pattern]) => pattern.test(path)) : undefined;
  const [, dialect, hasShape] = known ?? [];
  if (dialect && (!hasShape || body === undefined || PROVIDER.test(route) || hasShape(body))) return dialect;
  return BY_ROUTE.get(route) ?? generic;
}

export const isGeneration = (dialect: Dialect): boolean => dialect.fields.messages.length > 0;

/** True for a request that asks only how large it is. */
export const countsTokens = ({ method, path }: Pick<Request, 'method' | 'path'>): boolean =>
  method === 'POST' && /(?:\/count[_-]tokens(?::rawPredict)?|\/input_tokens|:countTokens)$/.test(path);
