import { expect, test } from 'vitest';
import { ask, chat, echo, system, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const PROMPT = 'Be brief. '.repeat(2000);
const long = (prompt, question = 'Hi') => chat([system(prompt), user(question)]);

/** A proxy that has been asked `long(PROMPT)` often enough to remember it. */
async function warmed() {
  const box = await sandbox(echo);
  const recording = await box.open('auto');
  for (const question of ['Hi', 'Ho']) await ask(recording, long(PROMPT, question));
  await recording.stop();
  const proxy = await box.serve('replay');
  for (let round = 0; round < 3; round++) expect((await ask(proxy, long(PROMPT))).said).toBe('re: Hi');
  return proxy;
}

test('long requests that differ in one byte keep their own answers, however often they come', async () => {
  const proxy = await warmed();
  for (const question of ['Ho', 'Hi', 'Ho', 'Ho', 'Hi'])
    expect((await ask(proxy, long(PROMPT, question))).said).toBe(`re: ${question}`);
});

test('a remembered request misses once a byte or a header that matters has changed', async () => {
  const proxy = await warmed();
  for (const at of [0, 1, 7777, PROMPT.length - 1]) {
    const changed = `${PROMPT.slice(0, at)}X${PROMPT.slice(at + 1)}`;
    expect((await ask(proxy, long(changed))).outcome).toBe('missed');
  }
  expect((await ask(proxy, long(PROMPT), { headers: { 'openai-beta': 'next' } })).outcome).toBe('missed');
  expect((await ask(proxy, long(PROMPT))).said).toBe('re: Hi');
});

test('long requests at the same time reach the upstream with their own bytes, and replay', async () => {
  const box = await sandbox(echo);
  const bodies = Array.from({ length: 24 }, (_, index) =>
    JSON.stringify(long(`${index} `.repeat(40_000 - index), `Question ${index}`)),
  );
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.open(mode);
    const replies = await Promise.all(bodies.map((body) => ask(proxy, body)));
    expect(replies.map(({ said }) => said)).toEqual(bodies.map((_, index) => `re: Question ${index}`));
  }
  expect(box.upstream.seen.map(({ body }) => bodies.indexOf(String(body))).sort((a, b) => a - b)).toEqual([
    ...bodies.keys(),
  ]);
});
