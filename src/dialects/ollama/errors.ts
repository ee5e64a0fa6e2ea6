import type { ErrorFormat } from '../scripting/errors.js';
import { jsonLine } from '../scripting/frames.js';

export const ollamaErrors: ErrorFormat = {
  rows: {
    'rate-limit': [429, '', 'too many requests'],
    overloaded: [503, '', 'server busy, please try again.  maximum pending requests exceeded'],
    'server-error': [500, '', 'an error was encountered while running the model'],
    unauthorized: [401, '', 'unauthorized'],
    'context-length': [400, '', 'prompt too long; exceeded max context length by 2000 tokens'],
  },
  body: ([, , error]) => ({ error }),
  inStream: (error) => jsonLine({ error }),
};
