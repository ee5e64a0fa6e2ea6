// A conversation in each dialect, with no SDK, so that it starts at once. As a program it holds the one named in argv.
import { fileURLToPath } from 'node:url';

export const AGENT = fileURLToPath(import.meta.url);
const parameters = { type: 'object' };
const chat = (path, hasIds) => ({
  path: () => path,
  body: (messages, stream) => ({
    model: 'm',
    stream,
    messages,
    tools: [{ function: { name: 'weather', parameters } }],
  }),
  user: (content) => ({ role: 'user', content }),
  turn: (id, city, content) => [
    {
      role: 'assistant',
      tool_calls: [{ ...(hasIds && { id }), function: { name: 'weather', arguments: `{"city":"${city}"}` } }],
    },
    { role: 'tool', ...(hasIds && { tool_call_id: id }), content },
  ],
});

export const DIALECTS = {
  chat: chat('/openai/v1/chat/completions', true),
  cohere: chat('/cohere/v2/chat', true),
  ollama: chat('/ollama/api/chat', false),
  responses: {
    path: () => '/openai/v1/responses',
    body: (input, stream) => ({ model: 'm', stream, input }),
    user: (content) => ({ role: 'user', content }),
    turn: (call_id, city, output) => [
      { type: 'function_call', call_id, name: 'weather', arguments: `{"city":"${city}"}` },
      { type: 'function_call_output', call_id, output },
    ],
  },
  anthropic: {
    path: () => '/anthropic/v1/messages',
    body: (messages, stream) => ({ model: 'm', max_tokens: 9, stream, messages }),
    user: (content) => ({ role: 'user', content }),
    turn: (id, city, content) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'weather', input: { city } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] },
    ],
  },
  gemini: {
    path: (stream) => `/gemini/v1beta/models/m:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    body: (contents) => ({ contents }),
    user: (text) => ({ role: 'user', parts: [{ text }] }),
    turn: (_, city, output) => [
      { role: 'model', parts: [{ functionCall: { name: 'weather', args: { city } } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'weather', response: { output } } }] },
    ],
  },
  interactions: {
    path: () => '/gemini/v1beta/interactions',
    body: (input, stream) => ({ model: 'm', stream, input }),
    user: (text) => ({ type: 'user_input', content: [{ type: 'text', text }] }),
    turn: (id, city, result) => [
      { type: 'function_call', id, name: 'weather', arguments: { city } },
      { type: 'function_result', call_id: id, result },
    ],
  },
  gateway: {
    path: () => '/vercel/v4/ai/language-model',
    headers: (stream) => ({ 'ai-language-model-id': 'm', 'ai-language-model-streaming': stream }),
    body: (prompt) => ({ prompt }),
    user: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
    turn: (toolCallId, city, value) => [
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName: 'weather', input: { city } }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName: 'weather', output: { type: 'text', value } }],
      },
    ],
  },
  bedrock: {
    path: (stream) => `/bedrock/model/m/converse${stream ? '-stream' : ''}`,
    body: (messages) => ({ messages }),
    user: (text) => ({ role: 'user', content: [{ text }] }),
    turn: (toolUseId, city, text) => [
      { role: 'assistant', content: [{ toolUse: { toolUseId, name: 'weather', input: { city } } }] },
      { role: 'user', content: [{ toolResult: { toolUseId, content: [{ text }] } }] },
    ],
  },
};

/** Three requests, whatever the answers: the question, then with one result, then with an equal second one. */
export async function converse(url, name, stream) {
  const { path, headers: ownHeaders, body, user, turn } = DIALECTS[name];
  const history = [user('Weather?')];
  const replies = [];
  for (const next of [turn('call_1', 'Oslo', 'sunny'), turn('call_2', 'Rome', 'sunny'), []]) {
    const headers = { 'content-type': 'application/json', ...ownHeaders?.(stream) };
    const reply = await fetch(url + path(stream), {
      method: 'POST',
      headers,
      body: JSON.stringify(body(history, stream)),
    });
    replies.push([reply.status, await reply.text()]);
    history.push(...next);
  }
  return replies;
}

if (process.argv[1] === AGENT)
  console.log(JSON.stringify(await converse(process.env.REPRISE_URL, process.argv[2], process.argv[3] === 'true')));
