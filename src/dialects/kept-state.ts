// How a request names what the provider remembers of earlier ones.

import { MCP, type Reply, type Request } from '../core/exchange.js';
import { textAt } from '../core/json.js';
import { eventsOf } from '../wire/event.js';
import { dialectOf, isGeneration } from './choose.js';
import { vercelGateway } from './vercel-gateway/dialect.js';
import { providerOption } from './vercel-gateway/provider-options.js';

/**
 * OpenAI's and Mistral's conversations, the threads of Assistants and LangGraph, and the sessions of Anthropic, Bedrock
 * and Vertex. A shop's `/v1/checkout/sessions` is none of them, and nor is `/threads/runs`.
 */
const IN_PATH =
  /(?:^(?:\/openai)?(?:\/v\d\w*)?\/(?:conversations|threads|sessions)|\/(?:agentAliases|reasoningEngines)\/[^/]+\/sessions)\/(?!(?:runs|search|count)(?:\/|$))([^/:]+)/;

/** Behind a gateway's or a cloud's prefix, the provider's own spelling of the id tells. */
const BY_ID = /\/(?:threads|conversations|sessions)\/((?:thread|conv|sesn)_\w+)/;
/** Bedrock's knowledge bases and Vertex's Agent Engine name the session in the body. */
const SESSION_IN_BODY = /\/retrieveAndGenerate(?:Stream)?$|\/reasoningEngines\/[^/]+:\w+$/;

/** The conversation that a request adds to or reads. Each call that is no GET changes it for the later ones. */
export function conversationOf(request: Request): string | undefined {
  const { method, path, body } = request;
  if (method === MCP) return undefined;
  const named =
    textAt(body, 'conversation') ??
    textAt(body, 'conversation', 'id') ??
    textAt(body, 'conversation_id') ??
    textAt(providerOption(body, ['conversation']));
  if (named && isGeneration(dialectOf(request))) return named;
  if (SESSION_IN_BODY.test(path)) return textAt(body, 'sessionId') ?? textAt(body, 'input', 'session_id');
  return (IN_PATH.exec(path) ?? BY_ID.exec(path))?.[1];
}

/** The answer that a request goes on from. That never changes, so any number of requests may do so. */
export const previousAnswerOf = ({ body }: Request): string | undefined =>
  textAt(body, 'previous_response_id') ??
  textAt(body, 'previous_interaction_id') ??
  textAt(providerOption(body, ['previousResponseId', 'previousInteractionId']));

/** The id under which the provider keeps this answer, if it does. */
export function answerIdOf({ request, reply }: { request: Request; reply: Reply }): string | undefined {
  const dialect = dialectOf(request);
  if (dialect === vercelGateway) {
    const last = eventsOf(reply).findLast(({ data }) => data)?.data;
    return textAt(providerOption(last, ['responseId', 'interactionId'], 'providerMetadata'));
  }
  const first = dialect.storesAnswers ? eventsOf(reply).find(({ data }) => data)?.data : undefined;
  return textAt(first, 'response', 'id') ?? textAt(first, 'interaction', 'id') ?? textAt(first, 'id');
}
