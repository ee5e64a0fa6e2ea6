// A take whose model says what each request tells it to.
import { ControlClient } from '../../../src/testing/client.ts';
import { ask, CHAT, chat } from '../../support/chat.mjs';
import { REPLIES, send } from '../../support/providers.mjs';
import { sandbox } from '../../support/sandbox.mjs';

export const called = (id, name, args = {}) => ({
  role: 'assistant',
  tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args, null, 1) } }],
});
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });

export async function openTake({ box: given, mode = 'auto', ...options } = {}) {
  const box = given ?? (await sandbox());
  const proxy = await box.open(mode, options);
  const take = await new ControlClient(proxy.url).open({ cassette: 'test' });
  const replies = new Map();
  box.upstream.answer = ({ headers }, response) => send(response, replies.get(headers['x-reply']));

  function post(path, body, reply) {
    const key = String(replies.size);
    replies.set(key, reply);
    return ask(take, body, { path, headers: { 'x-reply': key } });
  }

  /** Sends `messages`, and gives them back with the reply and, for each `[name, arguments, result]`, its result. */
  async function turn(messages, answer, rest) {
    const run = replies.size;
    const calls = typeof answer === 'string' ? [] : answer;
    const reply = REPLIES.chat({ text: calls.length ? '' : answer, calls, run });
    const { json } = await post(CHAT, chat(messages, rest), reply);
    const message = json.choices?.[0].message;
    const results = (message?.tool_calls ?? []).map(({ id }, index) => result(id, calls[index][2] ?? 'ok'));
    return [...messages, message, ...results];
  }

  return { box, take, post, turn, trajectory: () => take.trajectory() };
}
