import type { Environment } from '../../core/exchange.js';
import type { Log } from '../../core/log.js';

export interface TraceSettings {
  protocol: 'http/protobuf' | 'http/json';
  hasContent: boolean;
  /** How long a stop waits for the collector. */
  patienceMs: number;
}

const PATIENCE_MS = 2000;

/** Undefined unless the standard variables ask for traces. The SDK reads all the others itself. */
export function traceSettings(env: Environment, log?: Log): TraceSettings | undefined {
  const word = (name: string): string => env[name]?.trim().toLowerCase() ?? '';
  const otlp = (name: string): string =>
    word(`OTEL_EXPORTER_OTLP_TRACES_${name}`) || word(`OTEL_EXPORTER_OTLP_${name}`);
  const endpoint = otlp('ENDPOINT');
  if (!endpoint || word('OTEL_SDK_DISABLED') === 'true' || !/^$|\botlp\b/.test(word('OTEL_TRACES_EXPORTER')))
    return undefined;
  const refuse = (why: string): undefined => void log?.warn({}, `No traces are sent: ${why}.`);
  // The SDK would fall back to localhost, which nobody asked for.
  if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint))
    return refuse('the OTLP endpoint is not an http:// or https:// URL');
  const protocol = otlp('PROTOCOL') || 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json')
    return refuse("set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json, with the collector's HTTP port");
  return {
    protocol,
    hasContent: /^(?:true|span_only|span_and_event)$/.test(word('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT')),
    patienceMs: Number(otlp('TIMEOUT')) > 0 ? Number(otlp('TIMEOUT')) : PATIENCE_MS,
  };
}
