import type { Headers, Recording } from '../../core/exchange.js';
import { textAt } from '../../core/json.js';
import { eventsOf } from '../../wire/event.js';
import { isStream } from './headers.js';

const ENDPOINT = /\/v(\d+)\/ai\/(\w+)-model$/;

/**
 * Version 0.1.0 kept none of the gateway's headers. The reply names the model that was asked for, and the path the
 * version. Without either, the headers stay as they are, and the request misses.
 */
export function withGatewayHeaders({ request, reply }: Recording): Headers {
  const { path, headers } = request;
  const [, version, kind] = ENDPOINT.exec(path) ?? [];
  const specification = `ai-${kind}-model-specification-version`;
  if (!version || headers[specification]) return headers;
  const model = eventsOf(reply)
    .map(({ data }) => textAt(data, 'providerMetadata', 'gateway', 'routing', 'originalModelId'))
    .findLast(Boolean);
  if (!model) return headers;
  const own: Headers =
    kind === 'language'
      ? { 'ai-language-model-id': model, 'ai-language-model-streaming': String(isStream(request)) }
      : { 'ai-model-id': model };
  // AI SDK 5 speaks version 2 at `/v1`.
  return { ...own, [specification]: version === '1' ? '2' : version, ...headers };
}
