import type { Api } from '../api.js';
import { gemini } from './dialect.js';
import { embeddings } from './embeddings.js';
import { geminiErrors, vertexErrors } from './errors.js';
import { renderer } from './reply.js';
import { geminiLive } from './socket.js';

export const geminiApi: Api = {
  dialect: gemini,
  endpoints: [[/:(?:generateContent|streamGenerateContent|countTokens)$/, gemini]],
  sockets: [[/[./]BidiGenerateContent(?:Constrained)?$/, geminiLive]],
  providers: {
    gemini: { needsBodyShape: true },
    // Vertex AI answers with its own errors for every publisher's model.
    vertex: { needsBodyShape: true, errors: vertexErrors, errorPaths: /\/publishers\// },
  },
  tools: { schemaAt: ['parametersJsonSchema'], groupKeys: ['functionDeclarations', 'function_declarations'] },
  scripted: {
    renderer,
    errors: geminiErrors,
    embeddings,
    tokenCount: { path: /:countTokens$/, body: (totalTokens) => ({ totalTokens }) },
  },
  judge: { promptAt: ['systemInstruction', 'parts', 0, 'text'], load: () => import('./judge.js') },
  modelInPath: /(?<=\/(?:models|tunedModels)\/)[^/]+(?=:\w+$)/,
  // The query chooses the framing, as in `?alt=sse`.
  portable: { endpoint: /\/models\/[^/]+:\w*[gG]enerateContent$/, usualBase: '/v1beta', keepsQuery: true },
};
