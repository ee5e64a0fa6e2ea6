import type { Api } from '../api.js';
import { hasAny, isChat } from '../body-shapes.js';
import { cohere } from './dialect.js';
import { embeddings } from './embeddings.js';
import { cohereErrors } from './errors.js';
import { renderer } from './reply.js';

export const cohereApi: Api = {
  dialect: cohere,
  endpoints: [[/\/v[12]\/(?:chat|generate)$/, cohere, (body) => isChat(body) || hasAny(body, 'message', 'prompt')]],
  providers: { cohere: {} },
  scripted: { renderer, errors: cohereErrors, embeddings },
  judge: { promptAt: ['messages', 0, 'content'], load: () => import('./judge.js') },
};
