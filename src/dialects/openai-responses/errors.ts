import { openaiErrors } from '../openai-chat/errors.js';
import type { ErrorFormat } from '../scripting/errors.js';
import { sseEvent } from '../scripting/frames.js';

export const responsesErrors: ErrorFormat = {
  ...openaiErrors,
  rows: {
    ...openaiErrors.rows,
    'context-length': [400, 'context_length_exceeded', 'Your input exceeds the context window of this model.'],
  },
  // The reference has the fields at the top. The service nests them, which is what makes the SDKs throw.
  inStream: (message, { frames }) =>
    sseEvent({ type: 'error', ...openaiErrors.body([500, 'server_error', message]), sequence_number: frames.length }),
};
