import type { JudgeRequestWriter } from '../api.js';
import { chatBody } from '../openai-chat/judge.js';

export const judgeRequest: JudgeRequestWriter = (question) => ({
  path: '/v2/chat',
  body: {
    ...chatBody(question),
    ...question.sampling,
    response_format: { type: 'json_object', json_schema: question.schema },
  },
});
