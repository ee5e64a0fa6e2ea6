import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { echo } from '../../support/chat.mjs';
import { expectPass, project, ROOT } from '../../testing/fixtures/runners.mjs';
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
  box.write('runner.mjs', readFileSync(`${ROOT}test/testing/fixtures/suites/${runner}.mjs`));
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

test('under a bare runner, the option catches a subprocess and refuses other hosts in replay', async () => {
  const box = await suite('node-test');
  box.write('reprise.config.json', { intercept: true });
  box.write(
    'child.test.js',
    `import { execFileSync } from 'node:child_process';
    import { asking } from './runner.mjs';
    const call = "fetch('https://api.openai.com/v1/chat/completions', { method: 'POST', body: process.argv[1] })";
    const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] });
    asking('child', () => void execFileSync(process.execPath, ['-e', call, body]));`,
  );
  const recording = await box.run([], { env: { ...OFFLINE, STRAY: '1' } });
  expectPass(recording);
  expect(recording.output).toContain('stats.test is in no route, so replay will refuse it');
  expect(box.cassettes()).toEqual(['agent.test/one', 'agent.test/two', 'child.test/child']);
  const { code, output } = await box.run([], { env: { ...OFFLINE, CI: '1', STRAY: '1' } });
  expect(output).toContain('A call to stats.test was refused');
  expect(output).toContain('3 replayed');
  expect([code, box.upstream.seen.length]).toEqual([1, 3]);
});
