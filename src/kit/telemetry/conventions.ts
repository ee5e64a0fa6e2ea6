// Every name in a span. OpenTelemetry's GenAI and MCP conventions are still in development, so they stay in one file.

import {
  type Exchange,
  isStreamed,
  MCP,
  type Outcome,
  type Redacted,
  type Request,
  SOCKET,
} from '../../core/exchange.js';
import { at, type Json, numberAt, textAt, tryParse } from '../../core/json.js';
import type { Answer, Step } from '../../core/step.js';
import { clip } from '../../core/text.js';
import { countsTokens, dialectOf, isGeneration } from '../../dialects/choose.js';
import { answerOf, modelOf, stepsOf } from '../../dialects/conversation.js';
import { isResponse, methodOf, VERSION_KEY } from '../../dialects/mcp.js';
import { StreamWatch } from '../../dialects/stream-watch.js';
import type { Report } from '../../take/tally.js';
import type { WatchedTake } from '../../take/watcher.js';
import { eventsOf } from '../../wire/event.js';

type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface SpanDescription {
  name: string;
  attributes: Attributes;
  /** Set if the span's status is an error. */
  error?: string;
}

/** With `content`, the attributes that hold what was said. */
type SpanWithContent = SpanDescription & { content?(): Attributes };

const PROVIDERS = new Map(
  Object.entries({
    azure: 'azure.ai.openai',
    bedrock: 'aws.bedrock',
    gemini: 'gcp.gemini',
    vertex: 'gcp.vertex_ai',
    mistral: 'mistral_ai',
    xai: 'x_ai',
  }),
);
const LONGEST_NAME = 256;
/** A collector refuses a whole batch that is too large, and an agent sends its history again on each turn. */
const LONGEST_TEXT = 8192;
const MOST_CONTENT = 32_768;

function operationOf(request: Request): string | undefined {
  const dialect = dialectOf(request);
  if (countsTokens(request)) return undefined;
  if (
    /\/(?:embeddings|embed|embedding-model)$|embedContents?$|\/models?\/[^/]*embed[^/]*(?:\/invoke|:predict)$/i.test(
      request.path,
    )
  )
    return 'embeddings';
  if (!isGeneration(dialect) || request.form === 'none') return undefined;
  if (dialect.name.startsWith('gemini')) return 'generate_content';
  return /(?<!\/chat)\/completions$|\/generate$/.test(request.path) ? 'text_completion' : 'chat';
}

function partOf({ kind, text: whole, name, id }: Step): object {
  const text = clip(whole, LONGEST_TEXT);
  if (kind === 'call') return { type: 'tool_call', id, name, arguments: tryParse(text) ?? text };
  if (kind === 'result') return { type: 'tool_call_response', id, response: text };
  return { type: kind === 'reasoning' ? 'reasoning' : 'text', content: text };
}

const ROLES: Partial<Record<Step['kind'], string>> = { user: 'user', result: 'tool' };

/** The last steps that fit. */
function latest(steps: Step[]): Step[] {
  let room = MOST_CONTENT;
  const tooOld = steps.findLastIndex(({ text }) => {
    room -= Math.min(text.length, LONGEST_TEXT) + 100;
    return room < 0;
  });
  return steps.slice(tooOld + 1);
}

function messages(request: Request, answer?: Answer): Attributes {
  const steps = stepsOf(request);
  const list = (items: object[]): string | undefined => (items.length ? JSON.stringify(items) : undefined);
  const input = latest(steps.filter(({ kind }) => kind !== 'system'));
  const parts = latest(answer?.steps ?? []).map(partOf);
  return {
    'gen_ai.system_instructions': list(latest(steps.filter(({ kind }) => kind === 'system')).map(partOf)),
    'gen_ai.input.messages': list(
      input.map((step) => ({ role: ROLES[step.kind] ?? 'assistant', parts: [partOf(step)] })),
    ),
    'gen_ai.output.messages': list(
      parts.length ? [{ role: 'assistant', parts, finish_reason: answer?.finish ?? 'stop' }] : [],
    ),
  };
}

function describeModelCall({ request, reply, status, outcome }: Exchange): SpanWithContent {
  const { method, route, body } = request;
  const operation = operationOf(request);
  const common = {
    'http.request.method': method === SOCKET ? undefined : method,
    'http.response.status_code': (method !== SOCKET && status) || undefined,
    'network.protocol.name': method === SOCKET ? 'websocket' : undefined,
    'url.path': request.path,
    'reprise.message.type': method === SOCKET ? textAt(body, 'type') : undefined,
  };
  const error = status >= 400 ? String(status) : undefined;
  const answer = reply && answerOf({ request, reply });
  const { input, output } = answer?.usage ?? {};
  // Most messages on a socket only add to a turn. The one that the model answers is the call.
  const isCall = method !== SOCKET || !reply || !!answer?.steps.length || !!input;
  if (!operation || !isCall) return { name: `${method} ${route}`, attributes: common, error };

  const events = reply ? eventsOf(reply) : [];
  const told = (...names: string[]): string | undefined =>
    events
      .slice(0, 3)
      .flatMap(({ data }) => [at(data, 'response'), at(data, 'message'), at(data, 'interaction'), data])
      .flatMap((holder) => names.map((name) => textAt(holder, name)))
      .find(Boolean);
  const setting = (...names: string[]): number | undefined =>
    [
      body,
      at(body, 'generationConfig'),
      at(body, 'generation_config'),
      at(body, 'inferenceConfig'),
      at(body, 'options'),
    ]
      .flatMap((holder) => names.map((name) => numberAt(holder, name)))
      .find((value) => value !== undefined);
  const model = modelOf(request) ?? new URLSearchParams(request.query).get('model') ?? undefined;
  const tools = answer?.steps.flatMap(({ kind, name }) => (kind === 'call' ? (name ?? '') : [])) ?? [];
  const withoutTools = answer?.steps.some(({ kind }) => kind === 'assistant') ? 'answer' : undefined;
  const isStream = !!reply && isStreamed(reply.framing);
  const firstMs = isStream && (outcome === 'recorded' || outcome === 'forwarded') ? reply.times[0] : undefined;
  const hasError = reply && StreamWatch.of(request, reply).hasError;
  return {
    name: model ? `${operation} ${model}` : operation,
    error: error ?? (hasError ? 'stream_error' : undefined),
    attributes: {
      ...common,
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': PROVIDERS.get(route) ?? route,
      'gen_ai.request.model': model,
      'gen_ai.request.stream': isStream || at(body, 'stream') === true || undefined,
      'gen_ai.request.max_tokens': setting(
        'max_tokens',
        'max_completion_tokens',
        'max_output_tokens',
        'maxOutputTokens',
        'maxTokens',
      ),
      'gen_ai.request.temperature': setting('temperature'),
      'gen_ai.request.top_p': setting('top_p', 'topP'),
      'gen_ai.request.seed': setting('seed'),
      'gen_ai.response.id': told('id', 'responseId'),
      'gen_ai.response.model': told('model', 'modelVersion', 'modelId'),
      'gen_ai.response.finish_reasons': answer?.finish ? [answer.finish] : undefined,
      'gen_ai.response.time_to_first_chunk': firstMs === undefined ? undefined : firstMs / 1000,
      'gen_ai.usage.input_tokens': input || undefined,
      'gen_ai.usage.output_tokens': output || undefined,
      'gen_ai.tool.name': tools[0],
      'reprise.tool.names': tools.length ? tools : undefined,
      'reprise.decision': tools.length ? 'tool_call' : withoutTools,
    },
    content: () => messages(request, answer),
  };
}

function describeMcpCall({ request: { body, path }, reply }: Exchange): SpanWithContent {
  const [, called, subject] = /^\/(tools\/call|prompts\/get)\/(.*)$/s.exec(path) ?? [];
  const method = methodOf(body) ?? called ?? path.slice(1);
  const isTool = method === 'tools/call';
  const response = reply && eventsOf(reply).find(({ data }) => isResponse(data))?.data;
  const [id, code] = [at(body, 'id'), numberAt(response, 'error', 'code')?.toString()];
  const json = (value: Json | undefined): string | undefined =>
    isTool && value !== undefined ? clip(JSON.stringify(value), MOST_CONTENT) : undefined;
  return {
    name: subject ? `${method} ${subject}` : method || MCP,
    error: code ?? (at(response, 'result', 'isError') === true ? 'tool_error' : undefined),
    attributes: {
      'mcp.method.name': method || undefined,
      'mcp.protocol.version':
        textAt(response, 'result', 'protocolVersion') ?? textAt(body, 'params', '_meta', VERSION_KEY),
      'mcp.resource.uri': method.startsWith('resources/') ? textAt(body, 'params', 'uri') : undefined,
      'jsonrpc.request.id': id === undefined || id === null ? undefined : String(id),
      'rpc.response.status_code': code,
      'gen_ai.operation.name': isTool ? 'execute_tool' : undefined,
      [isTool ? 'gen_ai.tool.name' : 'gen_ai.prompt.name']: subject,
    },
    content: () => ({
      'gen_ai.tool.call.arguments': json(at(body, 'params', 'arguments')),
      'gen_ai.tool.call.result': json(at(response, 'result')),
    }),
  };
}

/** Redacts before it cuts, as half a secret would not be recognised. */
function cleaned({ redactor }: WatchedTake, { name, attributes, error }: SpanDescription): SpanDescription {
  const clean = (text: string): string => clip(redactor.text(text), LONGEST_NAME);
  const cleanValue = (value: Attributes[string]): Attributes[string] => {
    if (Array.isArray(value)) return value.map(clean);
    return typeof value === 'string' ? clean(value) : value;
  };
  const entries = Object.entries({ ...attributes, 'error.type': error }).map(([key, value]) => [
    key,
    cleanValue(value),
  ]);
  return { name: clean(name), attributes: Object.fromEntries(entries), error };
}

export function describeExchange(
  take: WatchedTake,
  exchange: Redacted<Exchange>,
  hasContent: boolean,
): SpanDescription {
  const { request, outcome, code } = exchange;
  const { name, attributes, error, content } = (request.method === MCP ? describeMcpCall : describeModelCall)(exchange);
  const own = { 'reprise.outcome': outcome, 'reprise.route': request.route, 'reprise.cassette': take.cassette };
  const ownErrors: Partial<Record<Outcome, string>> = { missed: 'cassette_miss', failed: code ?? 'failed' };
  const span = cleaned(take, { name, attributes: { ...attributes, ...own }, error: ownErrors[outcome] ?? error });
  if (hasContent) Object.assign(span.attributes, content?.());
  return span;
}

export function describeTake(take: WatchedTake, report?: Report): SpanDescription {
  const counts = Object.entries(report?.counts ?? {}).map(([outcome, count]) => [
    `reprise.exchanges.${outcome}`,
    count,
  ]);
  const error = report?.counts.missed ? 'cassette_miss' : 'failed';
  return cleaned(take, {
    name: `take ${take.cassette}`,
    error: report?.ok === false ? error : undefined,
    attributes: {
      'reprise.cassette': take.cassette,
      'reprise.mode': take.options.mode,
      'test.case.name': take.test?.title,
      'test.suite.name': take.test?.file,
      'test.case.result.status': take.result && { passed: 'pass', failed: 'fail', skipped: 'skipped' }[take.result],
      ...Object.fromEntries(counts),
    },
  });
}
