import type { JudgeRequestWriter } from '../api.js';
import { chatBody } from '../openai-chat/judge.js';

export const judgeRequest: JudgeRequestWriter = (question) => ({
  path: '/api/chat',
  body: {
    ...chatBody(question),
    stream: false,
    format: question.schema,
    ...('temperature' in question.sampling && { options: question.sampling }),
  },
});
