import type { Api } from '../api.js';
import { type BodyShape, hasAny, hasModel } from '../body-shapes.js';
import { geminiInteractions } from './dialect.js';
import { interactionsErrors } from './errors.js';
import { renderer } from './reply.js';

/** A help desk's interactions have an `agent` too. */
const namesAgent: BodyShape = (body) =>
  hasAny(body, 'agent') && hasAny(body, 'background', 'agent_config', 'environment', 'previous_interaction_id');

const isInteraction: BodyShape = (body) =>
  (hasModel(body) || namesAgent(body)) && hasAny(body, 'input', 'previous_interaction_id');

export const geminiInteractionsApi: Api = {
  dialect: geminiInteractions,
  endpoints: [[/\/interactions$/, geminiInteractions, isInteraction]],
  tools: { schemaAt: ['parameters'] },
  scripted: { renderer, errors: interactionsErrors },
  portable: { endpoint: /\/interactions$/, usualBase: '/v1beta', baseOf: 'gemini' },
};
