import type { Headers } from '../core/exchange.js';
import { HEADER_NAME, HEADER_VALUE, isHopByHop } from '../wire/headers.js';
import { isCredentialHeader, isMetadataHeader } from './sources.js';

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`);

const ACCOUNT = anyOf(
  '(?:.*[-_])?(?:org|organi[sz]ation|account|tenant|workspace|project|team|user|customer|subscription)(?:[-_]?(?:id|uuid|name|slug|email))?',
  'authentication-info|set-cookie2|x-litellm-key-.*',
);
const MOMENT = anyOf(
  'date|age|expires',
  // A client that paces itself by these would wait in a replay.
  '.*rate-?limit.*|x-trial-endpoint-call-.*|x-endpoint-monthly-call-limit',
  'server-timing|openai-processing-ms|x-envoy-upstream-service-time|x-kong-\\w+-latency|x-(?:response-time|runtime|timer)',
  'trace(?:parent|response|state)|x-cloud-trace-context|x-amzn-trace-id|x-b3-.*',
  'cf-ray|cf-cache-status|x-cache(?:-hits)?|x-served-by|x-amz-cf-(?:id|pop)',
);
const CONNECTION = anyOf('via|alt-svc|strict-transport-security|expect-ct|nel|report-to|sec-websocket-.*');

/** LiteLLM repeats each header of the provider behind this. */
const RELAYED = /^llm_provider-/;

function isDropped(name: string): boolean {
  const own = name.replace(RELAYED, '');
  if (isMetadataHeader(own)) return isCredentialHeader(own);
  return isHopByHop(own) || isCredentialHeader(own) || [ACCOUNT, MOMENT, CONNECTION].some((kind) => kind.test(own));
}

/** The reply headers that are stored: all but those that tell of the account, the moment or the connection. */
export function keptHeaders(headers: Headers, method: string): Headers {
  // An imported file may hold what HTTP/1.1 cannot send.
  const isKept = ([name, value]: [string, string]): boolean =>
    HEADER_NAME.test(name) &&
    HEADER_VALUE.test(value) &&
    (name === 'content-length' ? method === 'HEAD' : !isDropped(name));
  return Object.fromEntries(Object.entries(headers).filter(isKept));
}
