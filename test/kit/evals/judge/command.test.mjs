import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ask, assistant, chat, sendJson, user } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';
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

test("the judge's recordings are no difference", async () => {
  const box = await project('worth 4');
  cpSync(box.dir, `${box.cwd}/before`, { recursive: true });
  expect((await box.judge()).code).toBe(0);
  expect((await box.reprise(['diff', 'before'])).stdout).toContain('1 conversation: 1 not answered again\n');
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

test('runs calls side by side up to the limit, and prints them in order', async () => {
  const box = await project();
  const held = [];
  let most = 0;
  box.upstream.answer = (...call) => {
    most = Math.max(most, held.push(call));
    if (held.length === 3) setTimeout(() => held.splice(0).reduceRight((_, each) => agentAndJudge(...each), 0), 50);
  };
  const scores = [0, 1, 2, 3, 4, 5];
  box.write(
    'labels.json',
    scores.map((tone) => ({ answer: `worth ${tone}`, scores: { tone } })),
  );
  const { code, stdout } = await box.judge('--examples', 'labels.json', '--concurrency', '3');
  expect([code, most]).toEqual([0, 3]);
  expect(stdout.match(/\d \(labelled \d/g)).toEqual(scores.map((score) => `${score} (labelled ${score}`));
  expect((await box.judge('--examples', 'labels.json', '--mode', 'replay')).stdout).toBe(stdout);
});

const limited = (seconds) => (_, response) =>
  response.writeHead(429, { 'retry-after': seconds }).end('{"error":{"message":"Slow down"}}');

test.for([
  ['a rate limit', limited('0.05'), 'waiting 0.05 s'],
  ['an error inside a 200', (_, response) => sendJson(response, { error: { code: 502 } }), '1 recorded'],
  ['a reply that breaks off', (_, response) => response.write('{"id":', () => response.destroy()), '1 recorded'],
])('tries again after %s, and records only the verdict', async ([, fail, words]) => {
  const box = await project('worth 4');
  box.upstream.answer = (...call) => (box.upstream.seen.length === 2 ? fail : agentAndJudge)(...call);
  const { code, stderr } = await box.judge();
  expect([code, stderr]).toEqual([0, expect.stringContaining(words)]);
  expect(stderr).not.toContain('will miss');
  expect((await box.judge('--mode', 'replay')).code).toBe(0);
  expect(box.upstream.seen).toHaveLength(3);
});

test.for([
  ['0', 4],
  ['3600', 1],
])('with a lasting retry-after of %s, gives up after %i calls', async ([seconds, calls]) => {
  const box = await project('worth 4', 'worth 5');
  box.upstream.answer = limited(seconds);
  expect(await box.judge('--concurrency', '1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Slow down'),
  });
  expect(box.upstream.seen).toHaveLength(2 + calls);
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
