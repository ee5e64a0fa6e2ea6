// `reprise adopt`, from the built command.
import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { interaction, vcrpy } from '../../support/old-cassettes.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** Each argument is `CASSETTE|PROMPT|ANSWER`. It fails unless it gets those answers. */
const SUITE = `
for (const step of process.argv.slice(2)) {
  const [cassette, content, answer] = step.split('|');
  const reply = await fetch(process.env.REPRISE_URL + '/c/' + cassette + '/openai/v1/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] }),
  }).then((response) => response.json());
  if (reply.choices?.[0].message.content !== answer) process.exitCode = 1;
}`;

/** `old` has the prompts and answers of each cassette. */
async function imported(old) {
  const box = await sandbox(echo);
  box.write('suite.mjs', SUITE);
  for (const [name, pairs] of Object.entries(old))
    box.write(`old/${name}.yaml`, vcrpy(...pairs.map((pair) => interaction(...pair))));
  await box.reprise(['import', 'old']);
  const adopt = (steps, ...flags) =>
    box.reprise(['adopt', ...flags, '--', process.execPath, 'suite.mjs', ...steps.map((step) => `old%2F${step}`)]);
  return { ...box, adopt };
}

test('drift is listed by change and adopted once, and matching stays strict', async () => {
  const box = await imported({ a: [['Name a cat', 'Tom']], b: [['Name a cat', 'Kit']], c: [['Hi', 'Ho']] });
  const before = box.files();
  const steps = ['a|Name a dog|Tom', 'b|Name a dog|Kit', 'c|Hi|Ho'];
  const drift = /user message\n {2}2 requests in "old\/a" and 1 other cassette\n +- Name a cat\n +\+ Name a dog/;
  expect((await box.adopt(steps, '--dry-run')).stdout).toMatch(drift);
  expect(box.files()).toEqual(before);

  const { code, stdout } = await box.adopt(steps);
  expect([code, stdout]).toEqual([0, expect.stringContaining('adopted 2 requests in 2 cassettes')]);
  expect(stdout).toMatch(drift);
  const after = box.files();
  const turnsOf = async (name) => (await box.reprise(['show', name, '--json'])).stdout;
  expect(await turnsOf('old/a')).toMatch(/"recordedAt": "2025-03-03.*"acceptedAt"/s);
  expect(await turnsOf('old/c')).not.toContain('acceptedAt');

  expect((await box.adopt(['a|Name a cow|Tom'])).code).toBe(1);
  await box.reprise(['import', 'old']);
  expect(box.files()).toEqual(after);
});

test('requests are paired in order and not by likeness, unless all of them match as they are', async () => {
  const old = [
    ['Zebra', '1'],
    ['Apple', '2'],
    ['Mango', '3'],
  ];
  const box = await imported({ drifted: old, swapped: old });
  const steps = ['drifted|Apple|1', 'drifted|Apple|2', 'drifted|Zebras|3', 'swapped|Apple|2', 'swapped|Zebra|1'];
  expect((await box.adopt(steps)).stdout).toContain('adopted 2 requests in 1 cassette; a strict replay passes');
});

test("a request that names today's time is adopted too", async () => {
  const box = await imported({ a: [['Hi', 'Ho']] });
  expect((await box.adopt([`a|It is ${new Date().toISOString()}|Ho`])).code).toBe(0);
});

test("Reprise's own recordings and a failing suite's stay as they are, and nothing goes live", async () => {
  const box = await imported({ a: [['Hi', 'Ho']] });
  const proxy = await box.open('record', { cassette: 'old/own' });
  await ask(proxy, chat('Hi'));
  await proxy.stop();
  const before = box.files();
  const { code, stdout } = await box.adopt(['own|Hey|re: Hi', 'a|Hey|Ho'], '--mode', 'auto');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/Left as they are.*\n {2}old\/a\n.*adopted 0/s)]);
  expect(box.files()).toEqual(before);
  expect(box.upstream.seen).toHaveLength(1);
});

test('with nothing imported, it says so', async () => {
  const { code, stderr } = await (await sandbox()).reprise(['adopt', '--', process.execPath, '-v']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('First: reprise import')]);
});
