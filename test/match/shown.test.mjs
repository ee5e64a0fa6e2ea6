// A reply is edited only for what its model was shown.
import { expect, test } from 'vitest';
import { ask, chat, completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { CI, call, LINUX, visit } from './machines.mjs';

/** Sends each request on both machines, and gives the replayed messages. */
async function replayed(from, requestsOf, message, options) {
  const box = await sandbox((_, response) => sendJson(response, completion(message)));
  let replies;
  for (const [mode, machine] of Object.entries({ record: from, replay: CI })) {
    const here = await visit(box, mode, machine, options);
    replies = [];
    for (const [body, path] of requestsOf(here))
      replies.push((await ask(here.proxy, body, { path })).json.choices[0].message);
  }
  return replies;
}

test("what one conversation showed is not written into another's reply", async () => {
  const text = (root, port, id) => `cd ${root} && curl localhost:${port}/${id}`;
  const recorded = text(LINUX.root, 41234, 1042);
  const requestsOf = (m) => [
    [chat(`In ${m.root}, localhost:${m.either(41234, 45678)} has order ${m.either(1042, 2077)}`)],
    [chat('Write an example')],
    [{ model: 'm', input: 'Again', previous_response_id: 'resp_1' }, '/openai/v1/responses'],
  ];
  const replies = await replayed(LINUX, requestsOf, recorded, { rules: [{ bind: 'order (\\d+)' }] });
  const present = text(CI.root, 45678, 2077);
  expect(replies.map(({ content }) => content)).toEqual([present, recorded, present]);
});

test('a root of one segment is rewritten in tool calls, as is a port that is a number there', async () => {
  const others = 'src/app/b.ts ../app/d API/app/e x-/app/f /apple https://a.example/app/c';
  const message = (root, port) => ({
    role: 'assistant',
    content: 'See <a href="/app/login">',
    tool_calls: [call('call_1', { command: `cat ${root}/a.ts ${others}`, port })],
  });
  const requestsOf = (m) => [[chat(`cwd: ${m.root}, db: 127.0.0.1:${m.either(41234, 45678)}`)]];
  const [reply] = await replayed({ ...LINUX, root: '/app' }, requestsOf, message('/app', 41234));
  expect(reply).toEqual(message(CI.root, 45678));
});
