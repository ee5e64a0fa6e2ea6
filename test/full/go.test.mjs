import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { scriptedCompletion } from '../../examples/scripted-model.mjs';
import { sendJson } from '../support/chat.mjs';
import { CLI, sandbox, tempFolder } from '../support/sandbox.mjs';

const EXAMPLE = fileURLToPath(new URL('../../examples/go', import.meta.url));
const GO_TEST = ['go', 'test', '-count=1', '-v', './...'];
const REPLAY = { REPRISE_MODE: 'replay' };
/** The SDK is large, and optimising and vetting it would take minutes. */
const GOFLAGS = "-vet=off '-gcflags=all=-N -l'";
let caches;

beforeAll(() => {
  const go = (...words) =>
    execFileSync('go', words, { cwd: EXAMPLE, encoding: 'utf8', env: { ...process.env, GOFLAGS } });
  // This also fetches and compiles the SDK, so that the tests need no network.
  go('test', '-run', '^$', './...');
  caches = { ...JSON.parse(go('env', '-json', 'GOCACHE', 'GOMODCACHE')), GOFLAGS, GOPROXY: 'off' };
}, 600_000);

async function project() {
  const box = await sandbox(({ json }, response) => sendJson(response, scriptedCompletion(json)));
  cpSync(EXAMPLE, box.cwd, { recursive: true });
  const bin = tempFolder();
  symlinkSync(CLI, path.join(bin, 'reprise'));
  Object.assign(box.env, caches, { PATH: `${bin}${path.delimiter}${box.env.PATH}` });
  const source = (name) => readFileSync(path.join(box.cwd, name), 'utf8');
  return {
    ...box,
    source,
    goTest: (env, ...words) => box.reprise(words, { program: GO_TEST, env }),
    edit: (name, from, to) => box.write(name, source(name).replace(from, to)),
  };
}

test('the example replays with no key, by itself and under reprise run', async () => {
  const box = await project();
  const files = box.files();
  const alone = await box.goTest(REPLAY, '-shuffle=on');
  expect(alone.code, alone.stdout + alone.stderr).toBe(0);
  expect(alone.stdout.match(/--- PASS/g)).toHaveLength(6);
  const under = await box.reprise(['run', '--mode', 'replay', '--', ...GO_TEST]);
  expect(under).toMatchObject({ code: 0, stderr: expect.stringContaining('8 replayed, 0 recorded, 0 missed') });
  expect([box.files(), box.upstream.seen]).toEqual([files, []]);
});

test('after a prompt edit each test fails with the diagnosis, even if it ignores the error', async () => {
  const box = await project();
  box.edit('agent.go', 'Be brief.', 'Be kind.');
  box.edit('agent_test.go', 't.Fatal(err)', 'return');
  const { code, stdout } = await box.goTest(REPLAY);
  expect(code).toBe(1);
  expect(stdout).not.toContain('--- PASS');
  expect(stdout.match(/- .*Be brief\.\n.*\+ .*Be kind\./g)).toHaveLength(5);
  expect(box.upstream.seen).toEqual([]);
});

test('in record, a test that passes drops the recording that it replaced, and one that panics does not', async () => {
  const box = await project();
  const record = () => box.goTest({ OPENAI_API_KEY: 'unused', REPRISE_MODE: 'record' }, '-run=TestShipping');
  const recordings = () => Object.keys(box.files()).flatMap((name) => /testshipping\/(\w+)/.exec(name)?.[1] ?? []);
  box.edit('agent_test.go', 'When do', 'How do');
  expect((await record()).code).toBe(0);
  expect(recordings()).toEqual(['how']);
  box.edit('agent_test.go', /How do(.*)/, 'Where do$1; panic("oh")');
  expect((await record()).stdout).toContain('panic: oh');
  expect(recordings()).toEqual(['how', 'where']);
});

test("a second package has cassettes of its own at the module's root", async () => {
  const box = await project();
  for (const name of ['agent.go', 'agent_test.go', 'reprise_test.go']) box.write(`outlet/${name}`, box.source(name));
  expect((await box.goTest({ OPENAI_API_KEY: 'unused' }, '-run=TestPayment')).code).toBe(0);
  expect(Object.keys(box.files()).join('\n')).toMatch(/^outlet\/agent_test\/testpayment\//m);
  expect(box.upstream.seen).toHaveLength(1);
});
