// A shop's agent, and the models behind it. Each conversation looks an order up, refunds it, and says so.
import { ask, chat, completion, sendJson, user } from '../../../support/chat.mjs';

const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object', required: ['order'] } } });
export const TOOLS = ['lookup', 'refund'].map(tool);

export const calling = (name, input) => ({
  role: 'assistant',
  tool_calls: [{ id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify(input) } }],
});

/** An upstream on which the model `next` answers with what `fault` gives, if anything: a message, or a function. */
export const shop = (fault) => (request, response) => {
  const { model, messages } = request.json;
  const order = Number(/\d+/.exec(messages[0].content));
  const turn = (messages.length - 1) / 2;
  const usual = [calling('lookup', { order }), calling('refund', { order }), `Order ${order} is refunded.`][turn];
  const answer = (model === 'next' && fault?.({ order, turn })) || usual;
  if (typeof answer === 'function') answer(response);
  else sendJson(response, completion(answer));
};

/** Gives the replies. */
export async function converse(proxy, order, options) {
  const messages = [user(`Refund order ${order}`)];
  const replies = [];
  for (;;) {
    replies.push(await ask(proxy, chat(messages, { tools: TOOLS }), options));
    const message = replies.at(-1).json.choices?.[0].message;
    if (!message?.tool_calls || replies.length === 3) return replies;
    messages.push(message, { role: 'tool', tool_call_id: 'call_1', content: 'done' });
  }
}

export const converseAll = (proxy, count) =>
  Promise.all(Array.from({ length: count }, (_, order) => converse(proxy, order)));

export const filtered = (response) => sendJson(response, { error: { code: 'content_policy_violation' } }, 400);
