import type { ErrorFormat } from '../scripting/errors.js';
import { geminiEvent } from './reply.js';

const RPC = 'type.googleapis.com/google.rpc';

export const geminiErrors: ErrorFormat = {
  rows: {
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
    const body = geminiErrors.body([500, 'INTERNAL', message]);
    return framing === 'sse' ? geminiEvent(body) : `${frames.length ? '\n,\r\n' : '['}${JSON.stringify(body)}\n]`;
  },
};

export const vertexErrors: ErrorFormat = {
  ...geminiErrors,
  rows: {
    ...geminiErrors.rows,
    unauthorized: [401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'],
  },
};
