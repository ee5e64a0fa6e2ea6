import { type Headers, isFetch, RESOURCE_HEADER } from '../core/exchange.js';

const KEPT_HEADERS =
  /^(?:content-(?:type|disposition|range|encoding|language)|(?:operation-)?location|retry-after(?:-ms)?|x-should-retry|(?:x-|x-amzn-)?request-?id|openai-(?:model|poll-after-ms)|x-goog-upload-.*|x-amzn-(?:errortype|bedrock-.*))$/;

/** The reply headers that clients act on. No other is stored. */
export function keptHeaders(headers: Headers, method: string): Headers {
  const isKept = (name: string): boolean =>
    name === 'content-length'
      ? method === 'HEAD'
      : KEPT_HEADERS.test(name) || (isFetch(method) && RESOURCE_HEADER.test(name));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isKept(name)));
}
