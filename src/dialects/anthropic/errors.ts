import type { ErrorFormat } from '../scripting/errors.js';
import { sseEvent } from '../scripting/frames.js';

export const anthropicErrors: ErrorFormat = {
  rows: {
    'rate-limit': [429, 'rate_limit_error', "This request would exceed your organization's rate limit."],
    overloaded: [529, 'overloaded_error', 'Overloaded'],
    'server-error': [500, 'api_error', 'Internal server error'],
    unauthorized: [401, 'authentication_error', 'invalid x-api-key'],
    'context-length': [400, 'invalid_request_error', 'prompt is too long: 210000 tokens > 200000 maximum'],
  },
  body: ([, type, message]) => ({ type: 'error', error: { type, message } }),
  inStream: (message) => sseEvent({ type: 'error', error: { type: 'api_error', message } }),
  isRelayedInStream: true,
};
