// Projects for the commands to work on. Their cassettes are written as files, which is quicker than recording them.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { prose, question, replyOf, tagOf, times, turn } from './workloads.mjs';

const SYSTEM = { role: 'system', content: prose(0, 60) };
const STARTED = Date.now();
const idOf = (number) => number.toString(16).padStart(8, '0');
const answerOf = (number, length) => `${tagOf(number)} ${prose(number, length)}`;

function stored(number, messages, content = answerOf(number, 200), stream = undefined) {
  const { type, frames } = replyOf(number, content, stream);
  const body = { model: 'gpt-4o', messages, stream };
  return {
    ...{
      id: idOf(number),
      recordedAt: new Date().toISOString().replace('Z', '+00:00'),
      takeAgeMs: Date.now() - STARTED,
    },
    request: { method: 'POST', route: 'openai', path: '/v1/chat/completions', form: 'json', body },
    view: [`assistant: ${content}`],
    reply: {
      ...{ status: 200, headers: { 'content-type': type }, framing: stream ? 'sse' : 'whole' },
      ...{ ms: frames.map(() => 1).join(' '), frames },
    },
  };
}

export const chats = (count, cassettes) => () =>
  times(count, (number) => [`test-${number % cassettes}`, [stored(number, [SYSTEM, question(number)])]]);

/** Each request refers to the messages of the one before it, and adds the answer, a tool's call and a question. */
function conversation(turns) {
  const exchanges = times(turns, (number) => {
    if (!number) return stored(0, [SYSTEM, question(0)]);
    const [, call, result] = turn(number, '/shop', 1000);
    const history = { $same: idOf(number - 1), items: [0, 4 * number - 2] };
    const answer = { role: 'assistant', content: answerOf(number - 1, 200) };
    return stored(number, [history, answer, call, result, question(number)]);
  });
  return [['test-0', exchanges]];
}

/** Each gives a project's trajectories as `[cassette, exchanges]`. */
export const PROJECTS = {
  '20 recordings': chats(20, 5),
  '10,000 recordings': chats(10_000, 100),
  '1,000 turns': () => conversation(1000),
  '30 MB request': () => [['test-0', [stored(0, [SYSTEM, { role: 'user', content: prose(0, 30 << 20) }])]]],
  '50,000 events': () => [['test-0', [stored(0, [SYSTEM, question(0)], answerOf(0, 200_000), true)]]],
};

export function writeCassettes(dir, trajectories) {
  for (const [number, [cassette, exchanges]] of trajectories.entries()) {
    mkdirSync(path.join(dir, cassette), { recursive: true });
    writeFileSync(path.join(dir, cassette, `chat-${number}.json`), JSON.stringify({ format: 1, exchanges }, null, 2));
  }
}
