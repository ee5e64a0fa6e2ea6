import { at } from '../../core/json.js';
import type { Api } from '../api.js';
import { type BodyShape, hasAny, hasModel } from '../body-shapes.js';
import { openaiResponses } from './dialect.js';
import { responsesErrors } from './errors.js';
import { renderer } from './reply.js';
import { realtimeSocket, responsesSocket } from './sockets.js';

/** A stored prompt may bring the model. */
const isResponse: BodyShape = (body) =>
  (hasModel(body) && hasAny(body, 'input', 'instructions', 'previous_response_id', 'conversation')) ||
  hasAny(at(body, 'prompt'), 'id');

export const openaiResponsesApi: Api = {
  dialect: openaiResponses,
  endpoints: [[/\/responses(?:\/compact|\/input_tokens)?$/, openaiResponses, isResponse]],
  sockets: [
    [/\/responses$/, responsesSocket],
    [/\/realtime$/, realtimeSocket],
  ],
  tools: { schemaAt: ['parameters'] },
  scripted: {
    renderer,
    errors: responsesErrors,
    tokenCount: {
      path: /\/responses\/input_tokens$/,
      body: (input_tokens) => ({ object: 'response.input_tokens', input_tokens }),
    },
  },
  portable: { endpoint: /\/responses$/, usualBase: '/v1' },
};
