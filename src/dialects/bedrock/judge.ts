import type { JudgeRequestWriter } from '../api.js';

export const judgeRequest: JudgeRequestWriter = ({ model, system, user, sampling, schema, schemaName }) => ({
  path: `/model/${encodeURIComponent(model)}/converse`,
  body: {
    system: [{ text: system }],
    messages: [{ role: 'user', content: [{ text: user }] }],
    ...('temperature' in sampling && { inferenceConfig: sampling }),
    outputConfig: {
      textFormat: {
        type: 'json_schema',
        structure: { jsonSchema: { name: schemaName, schema: JSON.stringify(schema) } },
      },
    },
  },
});
