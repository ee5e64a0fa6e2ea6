import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectPass, project, ROOT } from '../fixtures/runners.mjs';
import { echo } from '../support/chat.mjs';
import { OFFLINE } from './clients.mjs';

const SUITE = `
  import assert from 'node:assert/strict';
  import { asking } from './runner.mjs';
  const say = (content) =>
    fetch('https://api.openai.com/v1/chat/completions', {
      method: 'POST',
      body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] }),
    }).then((reply) => reply.text());
  for (const name of ['one', 'two']) asking(name, async () => assert.match(await say(name), /re: /));
  if (process.env.STRAY) asking('stray', () => fetch('https://stats.test/').catch(() => {}));`;

async function suite(runner) {
  const box = await project(runner, echo);
  box.write('runner.mjs', readFileSync(`${ROOT}test/fixtures/suites/${runner}.mjs`));
  box.write('agent.test.js', SUITE);
  return box;
}

test.each([
  ['node-test', []],
  ['vitest', ['--pool=threads']],
  ['jest', []],
])("under %s, a test's intercepted calls go to its own cassette, and a refused host fails it", async (runner, args) => {
  const box = await suite(runner);
  const env = { NODE_OPTIONS: `${OFFLINE.NODE_OPTIONS} --experimental-vm-modules` };
  expectPass(await box.run(args, { env, under: ['--intercept'] }));
  expect(box.cassettes()).toEqual([expect.stringMatching(/\/one$/), expect.stringMatching(/\/two$/)]);
  const { code, output } = await box.run(args, { env: { ...env, CI: '1', STRAY: '1' }, under: ['--intercept'] });
  expect(output).toMatch(/fail 1|1 failed/);
  expect(output).toContain('A call to stats.test was refused');
  expect(output).toContain('2 replayed');
  expect(code).toBe(1);
});

test('the option is an error where no run can apply it', async () => {
  const { code, output } = await (await suite('node-test')).run([], { env: { ...OFFLINE, REPRISE_INTERCEPT: '1' } });
  expect(output).toContain('Start them with reprise run');
  expect(code).toBe(1);
});
