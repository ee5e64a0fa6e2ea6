// The smallest chat requests and replies, and a client that shows what came back.
export const CHAT = '/openai/v1/chat/completions';

export const user = (content) => ({ role: 'user', content });
export const system = (content) => ({ role: 'system', content });
export const assistant = (content) => ({ role: 'assistant', content });
export const chat = (messages, rest) => ({
  model: 'gpt-4o',
  messages: typeof messages === 'string' ? [user(messages)] : messages,
  ...rest,
});

export function sendJson(response, body, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

export const completion = (message, rest) => ({
  id: 'chatcmpl-1',
  object: 'chat.completion',
  choices: [{ index: 0, message: typeof message === 'string' ? assistant(message) : message, finish_reason: 'stop' }],
  usage: { prompt_tokens: 11, completion_tokens: 7, total_tokens: 18 },
  ...rest,
});

/** An upstream that answers `re: ` and the last message. */
export const echo = (request, response) =>
  sendJson(response, completion(`re: ${request.json.messages.at(-1).content}`));

export async function ask(proxy, body, { path = CHAT, method = 'POST', headers } = {}) {
  const reply = await fetch(proxy.url + path, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    body: body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    redirect: 'manual',
  });
  const bytes = Buffer.from(await reply.arrayBuffer());
  return {
    status: reply.status,
    headers: Object.fromEntries(reply.headers),
    outcome: reply.headers.get('x-reprise'),
    bytes,
    text: bytes.toString(),
    get json() {
      return JSON.parse(bytes);
    },
    get said() {
      return JSON.parse(bytes).choices[0].message.content;
    },
  };
}
