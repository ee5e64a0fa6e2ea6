import type { Headers } from '../core/exchange.js';
import { anthropicApi } from './anthropic/index.js';
import type { Api, Provider } from './api.js';
import { bedrockApi } from './bedrock/index.js';
import { cohereApi } from './cohere/index.js';
import type { Dialect } from './dialect.js';
import { geminiApi } from './gemini/index.js';
import { geminiInteractionsApi } from './gemini-interactions/index.js';
import { ollamaApi } from './ollama/index.js';
import { openaiChatApi } from './openai-chat/index.js';
import { openaiResponsesApi } from './openai-responses/index.js';
import { vercelGatewayApi } from './vercel-gateway/index.js';

/**
 * One row for each folder. OpenAI's come first, because most requests are theirs. Their patterns for embeddings, errors
 * and models are the loosest, so those are searched from the last row: `/api/embeddings` is Ollama's.
 */
export const APIS: readonly Api[] = [
  openaiChatApi,
  openaiResponsesApi,
  anthropicApi,
  geminiApi,
  bedrockApi,
  ollamaApi,
  cohereApi,
  vercelGatewayApi,
  geminiInteractionsApi,
];

/** By the name of the route. */
export const PROVIDERS: ReadonlyMap<string, Provider & { api: Api }> = new Map(
  APIS.flatMap((api) => Object.entries(api.providers ?? {}).map(([route, provider]) => [route, { ...provider, api }])),
);

const MODEL_HEADERS = APIS.flatMap(({ modelHeaders }) => modelHeaders ?? []);

/** The model, for an API that names it in a header. */
export const modelInHeaders = (headers: Headers): string | undefined =>
  MODEL_HEADERS.map((name) => headers[name]).find(Boolean);

/** A route that no API claims is taken to be OpenAI-compatible. */
export const apiOfRoute = (route: string): Api => PROVIDERS.get(route)?.api ?? openaiChatApi;

/** Undefined for MCP, for APIs that exist only on a socket, and for the generic dialect. */
export const apiOfDialect = ({ name }: Dialect): Api | undefined => APIS.find(({ dialect }) => dialect.name === name);
