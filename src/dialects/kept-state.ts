// How a request names what the provider remembers of earlier ones.
import { MCP, type Request } from '../core/exchange.js';
import { textAt } from '../core/json.js';
import { dialectOf, isGeneration } from './choose.js';

/**
 * OpenAI's and Mistral's conversations, the threads of Assistants and LangGraph, and the sessions of Anthropic, Bedrock
 * and Vertex. A shop's `/v1/checkout/sessions` is none of them, and nor is `/threads/runs`.
 */
const IN_PATH =
  /(?:^(?:\/openai)?(?:\/v\d\w*)?\/(?:conversations|threads|sessions)|\/(?:agentAliases|reasoningEngines)\/[^/]+\/sessions)\/(?!(?:runs|search|count)(?:\/|$))([^/:]+)/;

/** The conversation that a request adds to or reads. Each call that is no GET changes it for the later ones. */
export function conversationOf(request: Request): string | undefined {
  const { method, path, body } = request;
  if (method === MCP) return undefined;
  const named = textAt(body, 'conversation') ?? textAt(body, 'conversation', 'id') ?? textAt(body, 'conversation_id');
  return (named && isGeneration(dialectOf(request)) ? named : IN_PATH.exec(path)?.[1]) || undefined;
}

/** The answer that a request goes on from. That never changes, so any number of requests may do so. */
export const previousAnswerOf = ({ body }: Request): string | undefined =>
  textAt(body, 'previous_response_id') ?? textAt(body, 'previous_interaction_id');
