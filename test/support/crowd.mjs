// Many streaming conversations at once, each of which can tell its own answers from any other's.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { assistant, CHAT, chat, user } from './chat.mjs';
import { sandbox } from './sandbox.mjs';

const TURNS = 2;
const event = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

/** No stream goes past its first word until all of that turn are open. No two answers are equal. */
function crowdedUpstream(size) {
  const waiting = [];
  let answers = 0;
  return async ({ json: { messages } }, response) => {
    const words = `re: ${messages.at(-1).content}, which gets answer ${++answers}`.split(/(?= )/);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event({ content: words.shift() }));
    await new Promise((resolve) => {
      if (waiting.push(resolve) === size) for (const go of waiting.splice(0)) go();
    });
    for (const content of words) {
      response.write(event({ content }));
      await turn();
    }
    response.end(`${event({}, 'stop')}data: [DONE]\n\n`);
  };
}

async function converse(base, number, outcome, agent) {
  const messages = [];
  for (let index = 0; index < TURNS; index++) {
    const question = `Question ${index} of customer ${number}`;
    messages.push(user(question));
    const sent = request(base + CHAT, { method: 'POST', agent }).end(JSON.stringify(chat(messages, { stream: true })));
    const [response] = await once(sent, 'response');
    const text = await readText(response);
    expect(response.headers['x-reprise'], text).toBe(outcome);
    const said = text.match(/\{.*/g).map((data) => JSON.parse(data).choices[0].delta.content);
    messages.push(assistant(said.join('')));
    expect(said.join('')).toContain(`re: ${question}, `);
  }
  return messages;
}

/** Records `size` conversations, then replays them at once and at their pace. With no `takes`, they share `serve`'s own. */
export async function recordAndReplayCrowd(size, takes = 0) {
  const box = await sandbox(crowdedUpstream(size));
  // It shares this process with all the clients, and on a busy machine would close connections that it has not read.
  box.upstream.server.keepAliveTimeout = 120_000;
  async function pass(mode, outcome, args = []) {
    const proxy = await box.serve(mode, args);
    const control = new ControlClient(proxy.url);
    const opened = [];
    while (opened.length < takes) opened.push(await control.open({ cassette: `crowd/${opened.length}` }));
    const agent = new Agent({ keepAlive: true, maxFreeSockets: size });
    const all = await Promise.all(
      Array.from({ length: size }, (_, number) =>
        converse((opened[number % takes] ?? proxy).url, number, outcome, agent),
      ),
    );
    agent.destroy();
    for (const report of await Promise.all(opened.map((take) => take.close())))
      expect(report).toMatchObject({ ok: true, counts: { [outcome]: (size / takes) * TURNS } });
    expect((await proxy.stop()).code).toBe(0);
    return all;
  }
  const recorded = await pass('auto', 'recorded');
  expect(Object.keys(box.files())).toHaveLength(size);
  expect(await pass('replay', 'replayed')).toEqual(recorded);
  if (!takes) expect(await pass('replay', 'replayed', ['--pace', '0.5'])).toEqual(recorded);
  expect(box.upstream.seen).toHaveLength(size * TURNS);
}
