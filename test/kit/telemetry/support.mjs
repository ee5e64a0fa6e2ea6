// A loopback OTLP/JSON receiver, and an upstream that calls a tool and then answers.
import { completion, sendJson } from '../../support/chat.mjs';
import { startUpstream } from '../../support/sandbox.mjs';

export const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
export const traceparent = (span, flags = '01') => `00-${TRACE}-${span.repeat(16)}-${flags}`;

const plain = ({ arrayValue, ...value }) => (arrayValue ? arrayValue.values.map(plain) : Object.values(value)[0]);
const byKey = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

export async function startCollector(more) {
  const collector = await startUpstream((_, response) => sendJson(response, {}));
  const batches = () => collector.seen.flatMap(({ json }) => json.resourceSpans);
  return Object.assign(collector, {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', ...more },
    resource: () => byKey(batches()[0].resource.attributes),
    spans: () =>
      batches()
        .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
        .map((span) => ({ ...span, attributes: byKey(span.attributes) })),
  });
}

/** It calls `weather` if the user names it. */
export function model({ json }, response) {
  const { content } = json.messages.at(-1);
  const call = { id: 'call_1', type: 'function', function: { name: 'weather', arguments: '{"city":"Oslo"}' } };
  sendJson(response, completion(content === 'weather' ? { role: 'assistant', tool_calls: [call] } : `re: ${content}`));
}
