import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';

test.each([
  ['Re: hi!', 0, 1],
  ['A greeting to you, too.', 5, 0],
])('beside --embeddings, the answer %j with a verdict of %i exits with %i', async (answer, score, code) => {
  const box = await sandbox(echo);
  const proxy = await box.open('record');
  await ask(proxy, chat('hi'));
  await proxy.stop();
  const verdict = JSON.stringify({ equivalence: { reason: 'Because.', score } });
  box.upstream.answer = ({ json }, response) =>
    sendJson(
      response,
      json.input
        ? { data: [{ embedding: [1] }, { embedding: [1] }] }
        : completion(json.model === 'big' ? verdict : answer),
    );
  const result = await box.reprise(['eval', '--trials', '2', '--embeddings', 'openai:small', '--judge', 'openai:big']);
  expect([result.code, result.stderr]).toEqual([code, expect.stringContaining('judged by openai:big')]);
  expect(box.upstream.seen.filter(({ json }) => json.model === 'big')).toHaveLength(2);
});
