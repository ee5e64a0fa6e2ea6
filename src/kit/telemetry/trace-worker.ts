// The thread in which the OpenTelemetry SDK runs. Its variables are the proxy's OTEL_* ones.
import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import {
  type Context,
  DiagLogLevel,
  defaultTextMapGetter,
  diag,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { getNumberFromEnv, setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { messageOf, systemCode } from '../../core/error.js';
import { lazy } from '../../core/lazy.js';
import type { TraceContext } from '../../core/trace-context.js';
import type { SpanDescription } from './conventions.js';
import type { TraceSettings } from './trace-settings.js';

export interface WorkerSettings extends Pick<TraceSettings, 'protocol'> {
  version: string;
}

type SpanSubject = SpanDescription & { take: string; trace?: TraceContext };
export type SpanCommand =
  | (SpanSubject & { type: 'open'; start: number })
  | (SpanSubject & { type: 'call'; start: number; end: number })
  | (SpanSubject & { type: 'close'; end: number })
  | { type: 'stop' };

/** The first one says that the SDK has loaded. */
export interface TraceWorkerStatus {
  trouble?: string;
}

const port = parentPort as MessagePort;
const { protocol, version } = workerData as WorkerSettings;
const complain = (error: unknown): void =>
  port.postMessage({
    trouble: messageOf(error) || systemCode(error) || 'the export failed',
  } satisfies TraceWorkerStatus);

setGlobalErrorHandler(complain);
const ignore = (): void => {};
/** Spans are lost to a full queue, or to a collector that takes only part of a batch. */
const onWarning = (...words: unknown[]): void => {
  const message = words.join(' ');
  if (/^Dropped|"rejectedSpans":"?[1-9]/.test(message)) complain(message);
};
diag.setLogger({ error: ignore, warn: onWarning, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);

const { OTLPTraceExporter } =
  protocol === 'http/json'
    ? lazy<typeof import('@opentelemetry/exporter-trace-otlp-http')>('@opentelemetry/exporter-trace-otlp-http')()
    : lazy<typeof import('@opentelemetry/exporter-trace-otlp-proto')>('@opentelemetry/exporter-trace-otlp-proto')();
// A replay ends spans much faster than a live application does, and the SDK's 2,048 would overflow.
const maxQueueSize = getNumberFromEnv('OTEL_BSP_MAX_QUEUE_SIZE') ?? 8192;
const provider = new BasicTracerProvider({
  resource: defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'reprise', 'service.version': version }))
    .merge(detectResources({ detectors: [envDetector] })),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(), { maxQueueSize })],
});
const tracer = provider.getTracer('reprise', version);
const propagator = new W3CTraceContextPropagator();
const takes = new Map<string, Span>();
let isStopping = false;

// The exporter tries a refused connection again for seconds. That is right during a run, but would hold up its end.
subscribe('net.client.socket', (message) => {
  (message as { socket: Socket }).socket.once('error', (error) => {
    if (!isStopping || !/^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH)$/.test(systemCode(error) ?? '')) return;
    complain(error);
    process.exit();
  });
});

const contextOf = (caller?: TraceContext): Context =>
  propagator.extract(ROOT_CONTEXT, caller ?? {}, defaultTextMapGetter);

function end(span: Span, { attributes, error, end: time }: SpanDescription & { end: number }): void {
  span.setAttributes(attributes);
  if (error) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end(new Date(time));
}

function obey(order: SpanCommand): void {
  if (order.type === 'stop') {
    isStopping = true;
    // In a worker this ends only the thread.
    void provider
      .shutdown()
      .catch(complain)
      .finally(() => process.exit());
    return;
  }
  const take = takes.get(order.take);
  if (order.type === 'close') {
    if (take) end(take, order);
    takes.delete(order.take);
    return;
  }
  const [startTime, caller] = [new Date(order.start), contextOf(order.trace)];
  if (order.type === 'open') {
    takes.set(order.take, tracer.startSpan(order.name, { startTime }, caller));
    return;
  }
  // A span has one parent. Where that is the caller's span, a link leads to the take.
  const isJoined = !!trace.getSpanContext(caller);
  const links = take && isJoined ? [{ context: take.spanContext() }] : [];
  const parent = take && !isJoined ? trace.setSpan(ROOT_CONTEXT, take) : caller;
  end(tracer.startSpan(order.name, { kind: SpanKind.CLIENT, startTime, links }, parent), order);
}

port.on('message', obey);
port.postMessage({} satisfies TraceWorkerStatus);
