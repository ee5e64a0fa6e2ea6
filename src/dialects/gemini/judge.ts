import { messagesBody } from '../anthropic/judge.js';
import type { JudgeRequestWriter } from '../api.js';

export const judgeRequest: JudgeRequestWriter = (question) => {
  const { route, model, system, user, sampling, schema } = question;
  const body = {
    systemInstruction: { parts: [{ text: system }] },
    contents: [{ role: 'user', parts: [{ text: user }] }],
    generationConfig: { ...sampling, responseMimeType: 'application/json', responseJsonSchema: schema },
  };
  if (route !== 'vertex') return { path: `/v1beta/models/${model.replace(/^models\//, '')}:generateContent`, body };
  const name = model.includes('/') ? model : `publishers/google/models/${model}`;
  return name.includes('publishers/anthropic/')
    ? { path: `/v1/${name}:rawPredict`, body: { anthropic_version: 'vertex-2023-10-16', ...messagesBody(question) } }
    : { path: `/v1/${name}:generateContent`, body };
};
