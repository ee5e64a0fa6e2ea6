import { anthropic } from '../anthropic/dialect.js';
import type { Api } from '../api.js';
import { hasAny } from '../body-shapes.js';
import type { Dialect } from '../dialect.js';
import { generic } from '../generic.js';
import { bedrock } from './dialect.js';
import { embeddings } from './embeddings.js';
import { bedrockErrors } from './errors.js';
import { renderer } from './reply.js';

const { error, framingSuffix } = bedrock;
const anthropicOnBedrock: Dialect = { ...anthropic, error, framingSuffix, refusalStatus: undefined };
const asyncInvoke: Dialect = { ...generic, error, bookkeeping: ['clientRequestToken'] };

export const bedrockApi: Api = {
  dialect: bedrock,
  endpoints: [
    [/\/model\/.*anthropic\..*\/invoke(?:-with-response-stream)?$/, anthropicOnBedrock],
    [/\/model\/.+\/(?:converse(?:-stream)?|invoke(?:-with-response-stream)?)$/, bedrock],
    [/\/async-invoke$/, asyncInvoke, (body) => hasAny(body, 'modelId')],
  ],
  // Bedrock answers with its own errors for every maker's model.
  providers: { bedrock: { errorPaths: /\/model\/.+\/invoke[^/]*$/ } },
  tools: { nameAt: ['toolSpec', 'name'], schemaAt: ['toolSpec', 'inputSchema', 'json'] },
  scripted: {
    renderer,
    errors: bedrockErrors,
    embeddings,
    tokenCount: { path: /\/model\/.+\/count-tokens$/, body: (inputTokens) => ({ inputTokens }) },
  },
  judge: { promptAt: ['system', 0, 'text'], load: () => import('./judge.js') },
  modelInPath: /(?<=\/model\/).+(?=\/(?:converse|invoke)[\w-]*$)/,
};
