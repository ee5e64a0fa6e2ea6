import type { JsonObject } from '../../core/json.js';
import type { JudgeQuestion, JudgeRequestWriter } from '../api.js';

export const chatBody = ({ model, system, user }: JudgeQuestion): JsonObject => ({
  model,
  messages: [
    { role: 'system', content: system },
    { role: 'user', content: user },
  ],
});

/** DeepSeek has a JSON mode but takes no schema, so the prompt alone gives the shape. */
const formatOf = ({ route, schema, schemaName: name }: JudgeQuestion): JsonObject =>
  route === 'deepseek' ? { type: 'json_object' } : { type: 'json_schema', json_schema: { name, strict: true, schema } };

export const judgeRequest: JudgeRequestWriter = (question) => ({
  path: `${question.base ?? '/v1'}/chat/completions`,
  body: { ...chatBody(question), ...question.sampling, response_format: formatOf(question) },
});
