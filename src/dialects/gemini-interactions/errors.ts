import { geminiErrors } from '../gemini/errors.js';
import type { ErrorFormat } from '../scripting/errors.js';
import { errorEvent } from './reply.js';

const { rows } = geminiErrors;

export const interactionsErrors: ErrorFormat = {
  rows: {
    'rate-limit': [429, 'rate_limit_exceeded', rows['rate-limit'][2]],
    overloaded: [503, 'service_unavailable', rows.overloaded[2]],
    'server-error': [500, 'api_error', rows['server-error'][2]],
    unauthorized: [401, 'authentication', rows.unauthorized[2]],
    'context-length': [400, 'invalid_request', rows['context-length'][2]],
  },
  body: ([, code, message]) => ({ error: { code, message } }),
  inStream: (message) => errorEvent({ code: 'api_error', message }),
};
