import type { Headers, Reply, Request } from '../../core/exchange.js';
import { dialectOf } from '../../dialects/choose.js';
import type { ProviderError } from '../scripted-reply.js';
import { awsException, jsonLine, sseData, sseEvent, whole } from './frames.js';
import { geminiEvent } from './gemini.js';

/** `name` is the provider's own word for the error. */
type Row = [status: number, name: string, message: string];

interface Provider {
  errors: Record<ProviderError, Row>;
  body(row: Row, retryAfter?: number): object;
  headers?(row: Row): Headers;
  /** The frame that reports an error after the status has been sent. */
  inStream(message: string, reply: Reply): string;
}

const OPENAI_TYPES: Record<number, string> = { 429: 'requests', 500: 'server_error', 503: 'server_error' };

const openai: Provider = {
  errors: {
    'rate-limit': [429, 'rate_limit_exceeded', 'Rate limit reached for requests. Please try again later.'],
    overloaded: [503, 'server_is_overloaded', 'The engine is currently overloaded, please try again later.'],
    'server-error': [500, '', 'The server had an error while processing your request.'],
    unauthorized: [401, 'invalid_api_key', 'Incorrect API key provided.'],
    'context-length': [
      400,
      'context_length_exceeded',
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens. Please reduce the length of the messages.",
    ],
  },
  body: ([status, code, message]) => ({
    error: { message, type: OPENAI_TYPES[status] ?? 'invalid_request_error', param: null, code: code || null },
  }),
  inStream: (message) => sseData(openai.body([500, '', message])),
};

const responses: Provider = {
  ...openai,
  errors: {
    ...openai.errors,
    'context-length': [400, 'context_length_exceeded', 'Your input exceeds the context window of this model.'],
  },
  // The reference has the fields at the top. The service nests them, which is what makes the SDKs throw.
  inStream: (message, { frames }) =>
    sseEvent({ type: 'error', ...openai.body([500, 'server_error', message]), sequence_number: frames.length }),
};

const anthropic: Provider = {
  errors: {
    'rate-limit': [429, 'rate_limit_error', "This request would exceed your organization's rate limit."],
    overloaded: [529, 'overloaded_error', 'Overloaded'],
    'server-error': [500, 'api_error', 'Internal server error'],
    unauthorized: [401, 'authentication_error', 'invalid x-api-key'],
    'context-length': [400, 'invalid_request_error', 'prompt is too long: 210000 tokens > 200000 maximum'],
  },
  body: ([, type, message]) => ({ type: 'error', error: { type, message } }),
  inStream: (message) => sseEvent({ type: 'error', error: { type: 'api_error', message } }),
};

const RPC = 'type.googleapis.com/google.rpc';

const gemini: Provider = {
  errors: {
    'rate-limit': [429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.'],
    overloaded: [503, 'UNAVAILABLE', 'The model is overloaded. Please try again later.'],
    'server-error': [500, 'INTERNAL', 'An internal error has occurred.'],
    unauthorized: [400, 'API_KEY_INVALID', 'API key not valid. Please pass a valid API key.'],
    'context-length': [
      400,
      'INVALID_ARGUMENT',
      'The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).',
    ],
  },
  body([code, status, message], retryAfter) {
    if (status === 'API_KEY_INVALID') {
      const details = [{ '@type': `${RPC}.ErrorInfo`, reason: status, domain: 'googleapis.com' }];
      return { error: { code, message, status: 'INVALID_ARGUMENT', details } };
    }
    const details =
      retryAfter === undefined ? undefined : [{ '@type': `${RPC}.RetryInfo`, retryDelay: `${retryAfter}s` }];
    return { error: { code, message, status, details } };
  },
  inStream(message, { framing, frames }) {
    const body = gemini.body([500, 'INTERNAL', message]);
    return framing === 'sse' ? geminiEvent(body) : `${frames.length ? '\n,\r\n' : '['}${JSON.stringify(body)}\n]`;
  },
};

const vertex: Provider = {
  ...gemini,
  errors: {
    ...gemini.errors,
    unauthorized: [401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'],
  },
};

const bedrock: Provider = {
  errors: {
    'rate-limit': [429, 'ThrottlingException', 'Too many requests, please wait before trying again.'],
    overloaded: [503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'],
    'server-error': [500, 'InternalServerException', 'The system encountered an unexpected error during processing.'],
    unauthorized: [403, 'UnrecognizedClientException', 'The security token included in the request is invalid.'],
    'context-length': [400, 'ValidationException', 'Input is too long for requested model.'],
  },
  body: ([, , message]) => ({ message }),
  headers: ([, name]) => ({ 'x-amzn-errortype': name }),
  inStream: (message) => awsException('modelStreamErrorException', message),
};

const ollama: Provider = {
  errors: {
    'rate-limit': [429, '', 'too many requests'],
    overloaded: [503, '', 'server busy, please try again.  maximum pending requests exceeded'],
    'server-error': [500, '', 'an error was encountered while running the model'],
    unauthorized: [401, '', 'unauthorized'],
    'context-length': [400, '', 'prompt too long; exceeded max context length by 2000 tokens'],
  },
  body: ([, , error]) => ({ error }),
  inStream: (error) => jsonLine({ error }),
};

const cohere: Provider = {
  errors: {
    'rate-limit': [429, '', 'You are past the per-minute request limit for this model, please wait and try again.'],
    overloaded: [503, '', 'service unavailable, please try again later'],
    'server-error': [500, '', 'internal server error'],
    unauthorized: [401, '', 'Incorrect API key provided.'],
    'context-length': [400, 'TOO_MANY_TOKENS', 'too many tokens: size limit exceeded by 2000 tokens.'],
  },
  body: ([, name, message]) => ({ error_type: name || undefined, id: '00000000-0000-4000-8000-000000000000', message }),
  inStream: (error, { framing }) =>
    framing === 'sse'
      ? sseEvent({ type: 'message-end', delta: { error, finish_reason: 'ERROR' } })
      : jsonLine({ is_finished: true, event_type: 'stream-end', finish_reason: 'ERROR', response: { text: error } }),
};

const BY_DIALECT = new Map(
  Object.entries({ 'openai-chat': openai, 'openai-responses': responses, anthropic, gemini, bedrock, ollama, cohere }),
);
const BY_ROUTE = new Map(Object.entries({ anthropic, gemini, vertex, bedrock, ollama, cohere }));

function providerOf(request: Request): Provider {
  // The cloud in front of a model answers for it, and OpenAI's paths get OpenAI's errors at any vendor.
  if (/\/model\/.+\/invoke[^/]*$/.test(request.path)) return bedrock;
  if (request.path.includes('/publishers/')) return vertex;
  if (/(?:\/v1|\/openai)\/embeddings$/.test(request.path)) return openai;
  return BY_DIALECT.get(dialectOf(request).name) ?? BY_ROUTE.get(request.route) ?? openai;
}

/** `retry-after` holds whole seconds. OpenAI's and Anthropic's SDKs prefer the finer header. */
const retryHeaders = (seconds: number): Headers => ({
  'retry-after': String(Math.ceil(seconds)),
  'retry-after-ms': String(Math.max(1, Math.round(seconds * 1000))),
});

/** An error with the status, headers and body that the request's provider gives it. `retryAfter` is in seconds. */
export function renderError(
  kind: ProviderError,
  request: Request,
  { retryAfter, message }: { retryAfter?: number; message?: string } = {},
): Reply {
  const provider = providerOf(request);
  const [status, name, usual] = provider.errors[kind];
  const row: Row = [status, name, message ?? usual];
  return whole(provider.body(row, retryAfter), status, {
    ...provider.headers?.(row),
    ...(retryAfter !== undefined && retryHeaders(retryAfter)),
  });
}

/** The frame with which the provider ends a stream that fails. `reply` has the frames that come before it. */
export function renderStreamError(request: Request, reply: Reply, message?: string): string {
  // Vertex AI passes on the stream of another maker's model as it is.
  const isOwn = reply.framing === 'sse' && dialectOf(request).name === 'anthropic';
  const provider = isOwn ? anthropic : providerOf(request);
  return provider.inStream(message ?? provider.errors['server-error'][2], reply);
}
