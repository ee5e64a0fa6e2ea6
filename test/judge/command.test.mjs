import { expect, test } from 'vitest';
import { ask, assistant, chat, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { agentAndJudge, TONE } from './support.mjs';

async function project(...questions) {
  const box = await sandbox(agentAndJudge);
  box.write('tone.json', TONE);
  const proxy = await box.open('record', { cassette: 'shop' });
  for (const question of questions) await ask(proxy, chat(question));
  await proxy.stop();
  return {
    ...box,
    judge: (...args) => box.reprise(['judge', '--judge', 'openai:j', '--rubric', 'tone.json', ...args]),
  };
}

test('judges the end of each conversation, records beside the cassette, and replays', async () => {
  const box = await project('hi', [user('hi'), assistant('re: hi'), user('worth 5')], 'worth 3');
  const before = box.files();
  const first = await box.judge('--json');
  expect(first.code).toBe(1);
  expect(JSON.parse(first.stdout)).toMatchObject({ ok: false, counts: { passed: 1, failed: 1, errors: 0 } });
  expect(box.files()).toMatchObject(before);
  const added = Object.keys(box.files()).filter((name) => !before[name]);
  expect(added).toEqual(Array(2).fill(expect.stringMatching(/^judge.tone.shop./)));
  expect((await box.judge('--json', '--mode', 'replay')).stdout).toBe(first.stdout);
  expect(box.upstream.seen).toHaveLength(5);
});

test('exits 0 if all pass, and 1 on a miss or a refused call', async () => {
  const box = await project('worth 4');
  expect(await box.judge('--mode', 'replay')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('[cassette_miss]'),
  });
  expect(await box.judge('shop')).toMatchObject({ code: 0, stdout: expect.stringContaining('4 (needs 4)  Because.') });
  box.upstream.answer = (_, response) => sendJson(response, { error: { message: 'No such model' } }, 404);
  expect(await box.judge('--judge', 'openai:x')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No such model'),
  });
});

test('measures agreement, and leaves an invalid verdict out of it', async () => {
  const box = await project();
  const examples = [
    [5, 5],
    [1, 0],
    [2, 4],
    [9, 3],
  ].map(([judged, tone]) => ({ answer: `worth ${judged}`, scores: { tone } }));
  const { code, stdout } = await box.judge('--examples', box.write('labels.json', examples));
  expect(code).toBe(1);
  expect(stdout).toContain('[bad_verdict]');
  expect(stdout).toMatch(/tone +3 +33% +67% +0\.78 +-0\.33\n4 examples, 1 without a verdict/);
});

test('names what is wrong before any call', async () => {
  const box = await project();
  const refusal = (words) => ({ code: 2, stderr: expect.stringContaining(words) });
  expect(await box.reprise(['judge'])).toMatchObject(refusal('--judge ROUTE:MODEL'));
  expect(await box.judge()).toMatchObject(refusal("no model's answer"));
  box.write('labels.json', [{ answer: 'a', scores: { wit: 1 } }]);
  expect(await box.judge('--examples', 'labels.json')).toMatchObject(
    refusal('[0].scores has "wit", but the rubric has tone'),
  );
  expect(box.upstream.seen).toEqual([]);
});
