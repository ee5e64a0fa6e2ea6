import { MCP, type Request, SOCKET } from '../core/exchange.js';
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

const BY_PATH: [RegExp, Dialect][] = [
  [/\/completions$/, openaiChat],
  [/\/responses(?:\/compact|\/input_tokens)?$/, openaiResponses],
  [/(?<!\/(?:threads|conversations)\/[^/]+)\/messages(?:\/count_tokens)?$/, anthropic],
  [/\/publishers\/anthropic\/.*:(?:streamR|r)awPredict$/, anthropic],
  [/\/publishers\/mistralai\/.*:(?:streamR|r)awPredict$/, openaiChat],
  [/:(?:generateContent|streamGenerateContent|countTokens)$/, gemini],
  [/\/model\/.*anthropic\..*\/invoke(?:-with-response-stream)?$/, anthropicOnBedrock],
  [/\/model\/.+\/(?:converse(?:-stream)?|invoke(?:-with-response-stream)?)$/, bedrock],
  [/\/async-invoke$/, { ...generic, error: bedrock.error, bookkeeping: ['clientRequestToken'] }],
  [/\/api\/(?:chat|generate)$/, ollama],
  [/\/v[12]\/(?:chat|generate)$/, cohere],
];

/** Outside a conversation the path says nothing about the shape of errors, so the route does. */
const BY_ROUTE = new Map(
  Object.entries({ anthropic, gemini, vertex: gemini, bedrock, ollama, cohere }).map(([route, { error }]) => [
    route,
    { ...generic, error },
  ]),
);

export function dialectOf({ method, route, path }: Pick<Request, 'method' | 'route' | 'path'>): Dialect {
  if (method === MCP) return mcp;
  if (method === SOCKET) return socketApiOf(path).dialect;
  const known = method === 'POST' && path.length < 2048 ? BY_PATH.find(([pattern]) => pattern.test(path)) : undefined;
  return known?.[1] ?? BY_ROUTE.get(route) ?? generic;
}

export const isGeneration = (dialect: Dialect): boolean => dialect.fields.messages.length > 0;

/** True for a request that asks only how large it is. */
export const countsTokens = ({ method, path }: Pick<Request, 'method' | 'path'>): boolean =>
  method === 'POST' && /(?:\/count[_-]tokens(?::rawPredict)?|\/input_tokens|:countTokens)$/.test(path);
