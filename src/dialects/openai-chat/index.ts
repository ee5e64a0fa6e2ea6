import type { Api } from '../api.js';
import { type BodyShape, hasAny, isChat } from '../body-shapes.js';
import { openaiChat } from './dialect.js';
import { embeddings } from './embeddings.js';
import { openaiErrors } from './errors.js';
import { renderer } from './reply.js';

/** Azure's deployments and local servers need no model. */
const isCompletion: BodyShape = (body) =>
  isChat(body) || (hasAny(body, 'prompt') && hasAny(body, 'max_tokens', 'n_predict', 'temperature', 'stream'));

export const openaiChatApi: Api = {
  dialect: openaiChat,
  endpoints: [
    [/\/chat\/completions$/, openaiChat, (body) => hasAny(body, 'messages')],
    [/\/completions$/, openaiChat, isCompletion],
    [/\/publishers\/mistralai\/.*:(?:streamR|r)awPredict$/, openaiChat],
  ],
  providers: {
    // Every vendor gives OpenAI's errors at OpenAI's path for embeddings.
    openai: { errorPaths: /(?:\/v1|\/openai)\/embeddings$/ },
    azure: {},
    openrouter: {},
    groq: {},
    mistral: {},
    xai: {},
    deepseek: {},
  },
  tools: { nameAt: ['function', 'name'], schemaAt: ['function', 'parameters'] },
  scripted: { renderer, errors: openaiErrors, embeddings },
  judge: { promptAt: ['messages', 0, 'content'], load: () => import('./judge.js') },
  // Azure's deployments.
  modelInPath: /(?<=\/deployments\/)[^/]+(?=\/)/,
  portable: { endpoint: /\/(?:chat\/)?completions$/, usualBase: '/v1' },
};
