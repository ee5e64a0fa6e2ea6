/** The caller's span, as W3C Trace Context headers. The values have not been validated. */
export interface TraceContext {
  traceparent: string;
  tracestate?: string;
}

/** `carrier` is a request's headers, or the `_meta` of an MCP message. */
export function traceIn(carrier: unknown): TraceContext | undefined {
  const { traceparent, tracestate } = (carrier ?? {}) as Record<string, unknown>;
  if (typeof traceparent !== 'string') return undefined;
  return { traceparent, tracestate: typeof tracestate === 'string' ? tracestate : undefined };
}
