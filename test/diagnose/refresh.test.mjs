import { expect, test } from 'vitest';
import { AGENTS, shop } from './agents.mjs';

const [CHAT, , ANTHROPIC] = AGENTS;

test.each(AGENTS)('$name: auto calls the provider only from the changed turn on', async (agent) => {
  const box = await shop();
  const other = { question: 'Empty my cart' };
  await box.run('auto', agent, [{}, other]);
  const changed = [{ results: ['10% off', 'expired'] }, other];
  const { answers, report } = await box.run('auto', agent, changed);
  expect(report.counts).toMatchObject({ replayed: 5, recorded: 1 });
  expect((await box.run('replay', agent, changed)).answers).toEqual(answers);
});

test('a route mode refreshes one provider, and no other can go live', async () => {
  const box = await shop();
  for (const agent of [CHAT, ANTHROPIC]) await box.run('auto', agent);
  const options = { routeMode: { anthropic: 'record' } };
  const kept = await box.run('replay', CHAT, [{}, { question: 'New' }], options);
  expect(kept.answers).toEqual([['answer 1', 'answer 2', 'answer 3'], ['missed']]);
  await box.run('replay', ANTHROPIC, [{}], options);
  expect((await box.run('replay', ANTHROPIC)).answers).toEqual([['answer 7', 'answer 8', 'answer 9']]);
});

test('an age limit refreshes the old conversation alone, and never in replay', async () => {
  const box = await shop();
  const both = [{}, { question: 'Empty my cart' }];
  await box.run('auto', CHAT, both);
  const [[name, text]] = Object.entries(box.files());
  box.write(`cassettes/${name}`, text.replaceAll(/"recordedAt": "[\d-]+/g, '"recordedAt": "2020-01-01'));
  for (const [mode, recorded] of [
    ['replay', 0],
    ['auto', 3],
    ['auto', 0],
  ])
    expect((await box.run(mode, CHAT, both, { maxAge: '30d' })).report.counts).toMatchObject({ recorded, missed: 0 });
});
