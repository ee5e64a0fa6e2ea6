import type { ErrorFormat } from '../scripting/errors.js';
import { jsonLine, sseEvent } from '../scripting/frames.js';

export const cohereErrors: ErrorFormat = {
  rows: {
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
