import { textAt } from '../../core/json.js';
import type { Api } from '../api.js';
import { vercelGateway } from './dialect.js';
import { embeddings } from './embeddings.js';
import { gatewayErrors } from './errors.js';
import { MODEL_HEADERS } from './headers.js';
import { renderer } from './reply.js';

export const vercelGatewayApi: Api = {
  dialect: vercelGateway,
  endpoints: [[/\/language-model$/, vercelGateway, (body) => textAt(body, 'prompt', 0, 'role') !== undefined]],
  providers: { vercel: {} },
  tools: { schemaAt: ['inputSchema'] },
  scripted: { renderer, errors: gatewayErrors, embeddings },
  judge: { promptAt: ['messages', 0, 'content'], load: () => import('./judge.js') },
  modelHeaders: MODEL_HEADERS,
  clientHeaders: { 'ai-gateway-protocol-version': '0.0.1', 'ai-gateway-auth-method': 'api-key' },
  // The version in the path belongs to the request, as each SDK has its own.
  portable: { endpoint: /\/v\d+\/ai\/language-model$/, usualBase: '' },
};
