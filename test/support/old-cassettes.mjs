// Cassettes as vcrpy writes them. JSON is YAML too.
import { chat, completion } from './chat.mjs';

export const OPENAI_CHAT = 'https://api.openai.com/v1/chat/completions';

export const interaction = (
  prompt,
  answer,
  { uri = OPENAI_CHAT, method = 'POST', code = 200, model = 'gpt-4o' } = {},
) => ({
  request: { method, uri, body: method === 'GET' ? null : JSON.stringify(chat(prompt, { model })), headers: {} },
  response: {
    status: { code },
    headers: { 'Content-Type': ['application/json'], Date: ['Mon, 03 Mar 2025 10:00:00 GMT'] },
    body: { string: JSON.stringify(completion(answer)) },
  },
});

export const vcrpy = (...interactions) => ({ interactions, version: 1 });
