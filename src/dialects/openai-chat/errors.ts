import type { ErrorFormat } from '../scripting/errors.js';
import { sseData } from '../scripting/frames.js';

const OPENAI_TYPES: Record<number, string> = { 429: 'requests', 500: 'server_error', 503: 'server_error' };

export const openaiErrors: ErrorFormat = {
  rows: {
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
  inStream: (message) => sseData(openaiErrors.body([500, '', message])),
};
