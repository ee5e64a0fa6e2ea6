import type { ErrorFormat } from '../scripting/errors.js';
import { sseData } from '../scripting/frames.js';

/** The SDK chooses its error class by the type. */
export const gatewayErrors: ErrorFormat = {
  rows: {
    'rate-limit': [429, 'rate_limit_exceeded', 'Rate limit exceeded.'],
    overloaded: [503, 'internal_server_error', 'The service is temporarily unavailable.'],
    'server-error': [500, 'internal_server_error', 'Internal server error'],
    unauthorized: [401, 'authentication_error', 'Invalid API key.'],
    'context-length': [400, 'invalid_request_error', 'Your input exceeds the context window of this model.'],
  },
  body: ([, type, message]) => ({ error: { message, type } }),
  inStream: (message) => sseData({ type: 'error', ...gatewayErrors.body([500, 'internal_server_error', message]) }),
};
