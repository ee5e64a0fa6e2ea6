import type { JudgeRequestWriter } from '../api.js';
import { judgeRequest as chatRequest } from '../openai-chat/judge.js';

/** The gateway's chat completions reach the same models, and unlike its own protocol do not change with the SDK. */
export const judgeRequest: JudgeRequestWriter = (question) => chatRequest({ ...question, base: '/v1' });
