import type { Api } from '../api.js';
import { hasModel } from '../body-shapes.js';
import { ollama } from './dialect.js';
import { embeddings } from './embeddings.js';
import { ollamaErrors } from './errors.js';
import { renderer } from './reply.js';

export const ollamaApi: Api = {
  dialect: ollama,
  endpoints: [[/\/api\/(?:chat|generate)$/, ollama, hasModel]],
  providers: { ollama: {} },
  scripted: { renderer, errors: ollamaErrors, embeddings },
  judge: { promptAt: ['messages', 0, 'content'], load: () => import('./judge.js') },
  portable: { endpoint: /\/(?:chat|generate)$/, usualBase: '/api' },
};
