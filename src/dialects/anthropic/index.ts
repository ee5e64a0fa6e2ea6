import type { Api } from '../api.js';
import { isChat } from '../body-shapes.js';
import { anthropic } from './dialect.js';
import { anthropicErrors } from './errors.js';
import { renderer } from './reply.js';

export const anthropicApi: Api = {
  dialect: anthropic,
  endpoints: [
    [/(?<!\/(?:threads|conversations)\/[^/]+)\/messages(?:\/count_tokens)?$/, anthropic, isChat],
    [/\/publishers\/anthropic\/.*:(?:streamR|r)awPredict$/, anthropic],
  ],
  providers: { anthropic: {} },
  tools: { schemaAt: ['input_schema'] },
  scripted: {
    renderer,
    errors: anthropicErrors,
    tokenCount: {
      path: /\/messages\/count_tokens$|\/count-tokens:rawPredict$/,
      body: (input_tokens) => ({ input_tokens }),
    },
  },
  judge: { promptAt: ['system'], load: () => import('./judge.js') },
  portable: { endpoint: /\/messages$/, usualBase: '/v1' },
};
