import type { JsonObject } from '../../core/json.js';
import type { JudgeQuestion, JudgeRequestWriter } from '../api.js';

/** Without the model, which Vertex AI takes in the path. */
export const messagesBody = ({ system, user, sampling, schema }: JudgeQuestion): JsonObject => ({
  max_tokens: 8192,
  system,
  messages: [{ role: 'user', content: user }],
  ...sampling,
  output_config: { format: { type: 'json_schema', schema } },
});

export const judgeRequest: JudgeRequestWriter = (question) => ({
  path: '/v1/messages',
  body: { model: question.model, ...messagesBody(question) },
});
