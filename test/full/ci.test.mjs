import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { saying } from '../support/agent.mjs';
import { echo } from '../support/chat.mjs';
import { sandbox, tempFolder } from '../support/sandbox.mjs';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const inCheckout = (name) => path.join(CHECKOUT, name);

const run = ([program, ...words], cwd, env) =>
  new Promise((resolve) => {
    execFile(program, words, { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });

test('actionlint accepts the example workflow with the action, and shellcheck its script', async () => {
  const box = await sandbox(echo);
  const env = { PATH: `${inCheckout('.tools/bin')}${path.delimiter}${process.env.PATH}` };
  const workflow = readFileSync(inCheckout('integrations/github/workflow.yml'), 'utf8');
  // Only for a local action does actionlint read action.yml, and check inputs and outputs against it.
  box.write('.github/workflows/tests.yml', workflow.replace('uses: OWNER/reprise@REF', 'uses: ./'));
  cpSync(inCheckout('action.yml'), path.join(box.cwd, 'action.yml'));
  execFileSync('git', ['init', '-q'], { cwd: box.cwd, env });
  expect(await run(['actionlint'], box.cwd, env)).toEqual({ code: 0, output: '' });
  expect(await run(['shellcheck', 'integrations/github/replay.sh'], CHECKOUT, env)).toEqual({ code: 0, output: '' });
});

test("the action's step passes on a recorded suite, and fails on a miss or a damaged file", async () => {
  const box = await sandbox(echo);
  const agent = (text) => box.write('agent.mjs', saying(text).at(-1));
  const step = async (inputs) => {
    const temp = tempFolder();
    const result = await run(['bash', inCheckout('integrations/github/replay.sh')], box.cwd, {
      ...box.env,
      ...{ CI: 'true', REPRISE_ROUTE_MODE: 'openai=record', GITHUB_ACTION_PATH: CHECKOUT, RUNNER_TEMP: temp },
      ...{ GITHUB_OUTPUT: path.join(temp, 'output'), GITHUB_STEP_SUMMARY: path.join(temp, 'summary') },
      ...{ INPUT_COMMAND: 'true && node "agent.mjs"', INPUT_STRICT: 'true', INPUT_REPEAT: '0', ...inputs },
    });
    return { ...result, read: (name) => readFileSync(path.join(temp, name), 'utf8') };
  };
  agent('Hello');
  await box.reprise(['run', '--', 'node', 'agent.mjs']);

  const good = await step({ INPUT_REPEAT: '2' });
  expect(good.code, good.output).toBe(0);
  expect(good.read('summary')).toMatch(/✓ reprise check: 1 file.*✓ reprise check: 2 runs/s);
  expect(readdirSync(/^reports=(.*)/.exec(good.read('output'))[1])).toEqual(['junit.xml', 'run.json', 'summary.md']);

  box.write('cassettes/other/a.json', '{');
  expect(await step()).toMatchObject({ code: 1, output: expect.stringMatching(/✗ damaged-.*1 replayed/s) });
  box.write('cassettes/other/a.json', Object.values(box.files())[0]);
  agent('Goodbye');
  expect(await step()).toMatchObject({ code: 1, output: expect.stringContaining('✗ miss') });
  expect((await step({ INPUT_COMMAND: '' })).code).toBe(2);
  expect(box.upstream.seen).toHaveLength(1);
});

test('doctor names the rule that keeps cassettes out of git, and honours an exception', async () => {
  const box = await sandbox(echo);
  const git = async () =>
    JSON.parse((await box.reprise(['doctor', '--json', '--port', '0'])).stdout).results.find(({ id }) => id === 'git');
  expect((await git()).status).toBe('warning');
  execFileSync('git', ['init', '-q'], { cwd: box.cwd, env: box.env });
  box.write('.gitignore', 'dist\n*.json\n');
  expect(await git()).toMatchObject({ status: 'error', evidence: expect.stringContaining('.gitignore:2 (*.json)') });
  box.write('.gitignore', '*.json\n!cassettes/**\n');
  expect((await git()).status).toBe('ok');
});
