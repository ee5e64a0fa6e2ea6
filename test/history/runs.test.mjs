import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { schemaFault } from '../../src/core/validate.ts';
import { flappingIn } from '../../src/history/comparisons.ts';
import { testsOf } from '../../src/history/run-record.ts';
import { RunStore } from '../../src/history/run-store.ts';
import { summaryOf } from '../../src/history/run-summary.ts';
import { saying, script } from '../support/agent.mjs';
import { ask, chat } from '../support/chat.mjs';
import { project } from './suite.mjs';

const file = 'shop.test.js';
const read = (box, name) => readFileSync(path.join(box.cwd, name), 'utf8');
const PATIENT = { timeout: 15_000 };

test('a run is kept with its commit and its takes, also under NODE_ENV=test, and git ignores it', async () => {
  const box = await project();
  box.git('init', '-qb', 'coupons');
  box.git('commit', '--allow-empty', '-qm', 'Start');
  await box.run({ pays: { file, says: 'Pay' } }, { env: { NODE_ENV: 'test' }, flags: ['--report', 'out/run.json'] });
  const run = await box.json('runs');
  expect(run).toMatchObject({ status: 'passed', exitCode: 0, mode: 'auto', branch: 'coupons', tokens: { live: 18 } });
  expect(run.commit).toBe(box.git('rev-parse', 'HEAD'));
  expect(run.takes).toMatchObject([{ test: { file, title: 'pays' }, result: 'passed', counts: { recorded: 1 } }]);
  expect(run.takes[0].used.map((key) => key.split('#')[0])).toEqual(Object.keys(box.files()));
  expect(JSON.parse(read(box, 'out/run.json'))).toEqual(run);
  expect(schemaFault('run', run)).toBeUndefined();
  expect(box.git('status', '--short')).not.toContain('.reprise');
  expect((await box.reprise(['runs'])).stdout).toMatch(
    /passed .*coupons@.*shop.test.js > pays +passed +1 recorded +18/s,
  );
});

test('JUnit and Markdown reports carry the diagnosis, and titles stay text', async () => {
  const box = await project();
  const title = '<b> & "a|b" \u0007';
  await box.run({ [title]: { file, says: 'Pay' }, ships: { file, says: 'Ship' } });
  const tests = {
    [title]: { file, says: 'Pay ``` now' },
    ships: { file, says: 'Ship' },
    later: { file, results: ['skipped'] },
  };
  const { code } = await box.run(tests, { flags: ['--mode=replay', '--report=r.xml', '--report=r.MD'] });
  expect(code).toBe(1);
  const xml = read(box, 'r.xml');
  expect(xml).toMatch(/<testsuite name="reprise" tests="3" failures="1" errors="0" .*skipped="1"/);
  expect(xml).toMatch(/name="&#60;b&#62; &#38; &#34;a\|b&#34; \\u0007".*<failure message="✗ miss/);
  expect(read(box, 'r.MD')).toMatch(/````text\n✗ miss.*Pay ``` now.*\\<b\\> \\& "a\\\|b".* \| failed \| 1 missed/s);
});

test('a command that fails by itself is an error in JUnit', async () => {
  const box = await project();
  await box.run({ pays: 'Pay' }, { exit: 3 });
  await box.reprise(['runs', 'show', '--report', 'r.xml']);
  expect(read(box, 'r.xml')).toContain('<error message="The command exited with 3.">');
});

test("a command's exit code is a cassette's result only if it has no other, and flips are counted by command", async () => {
  const box = await project();
  await box.run({ pays: 'Pay' });
  const store = new RunStore(box.cwd);
  const [passed] = store.list();
  const [take] = passed.takes;
  const failed = { ...passed, status: 'failed', exitCode: 1 };
  const verdicts = (run) => [...testsOf(run).values()].map(({ verdict }) => verdict);
  const flips = (...runs) => flappingIn(runs.map(summaryOf)).map((test) => test.flips);
  const several = { ...failed, takes: [take, { ...take, cassette: 'other' }] };
  expect([failed, several].map(verdicts)).toEqual([['failed'], ['unknown', 'unknown']]);
  expect(summaryOf(failed).figures.failed).toBe(1);
  expect(flips(failed, passed, failed, passed)).toEqual([3]);
  expect(flips({ ...passed, status: 'running' }, failed, passed, failed)).toEqual([]);
  expect(flips(several, passed, several, passed)).toEqual([]);
  const another = { ...failed, command: ['npm', 'run', 'e2e'] };
  expect(flips(another, passed, another, passed)).toEqual([]);
});

test('a report of an unknown kind stops the run before it starts, and one that cannot be written fails it', async () => {
  const box = await project();
  const wrong = await box.run({ pays: 'Pay' }, { flags: ['--report', 'r.txt'] });
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('ends in .json, .xml (JUnit) or .md') });
  expect(box.upstream.seen).toEqual([]);
  const blocked = await box.run({ pays: 'Pay' }, { flags: ['--report', 'plan.json/r.json'] });
  expect(blocked).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Cannot write the report plan.json/r.json'),
  });
});

test('list, diff, trend, flaky and export compare runs', async () => {
  const box = await project();
  for (const results of [['passed'], ['failed'], ['passed'], ['failed']]) {
    const ships = { file, says: 'Ship', results: box.upstream.seen.length ? ['passed'] : ['failed', 'passed'] };
    await box.run(
      { pays: { file, says: 'Pay', results }, ships, waits: { file } },
      { exit: +(results[0] === 'failed') },
    );
  }
  const [list, diff, trend, flaky, all, words] = await Promise.all([
    box.json('runs', 'list', '-n', '2'),
    box.json('runs', 'diff'),
    box.json('runs', 'trend'),
    box.json('runs', 'flaky'),
    box.json('runs', 'export'),
    box.reprise(['runs', 'trend']),
  ]);
  expect(list.map(({ status }) => status)).toEqual(['failed', 'passed']);
  expect(diff.tests).toEqual([{ test: `${file} > pays`, changes: ['passed → failed'] }]);
  expect(trend.map(({ spent }) => spent)).toEqual([36, 0, 0, 0]);
  expect(words.stdout).toMatch(/status +✓✗✓✗\n.*spent +█▁▁▁/s);
  expect(flaky).toMatchObject([
    { test: `${file} > pays`, flips: 3 },
    { test: `${file} > ships`, passedOnRetry: true },
  ]);
  expect(await box.json('runs', all[3].id.slice(-6))).toEqual(all[3]);
});

test.each([
  [['runs'], 0, 'No runs in this folder yet'],
  [['runs', 'diff'], 2, 'There is no run "latest~1"'],
  [['runs', '../../plan'], 2, 'There is no run "../../plan"'],
  [['runs', 'list', '-n', '0'], 2, '--last must be a whole number'],
  [['prune'], 0, 'Run all tests, then prune'],
])('with no history, reprise %j exits %i', async (words, code, text) => {
  const result = await (await project()).reprise(words);
  expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(text)]);
});

test('parallel runs are all kept, up to 100, and a damaged one is named', async () => {
  const box = await project();
  await box.run({ pays: 'Pay' });
  const store = new RunStore(box.cwd);
  const [first] = store.list();
  for (let index = 0; index < 100; index++) store.write({ ...first, id: `20200101-000000000-${100000 + index}` });
  await Promise.all(['A', 'B', 'C'].map((text) => box.reprise(['run', '--', ...saying(text)])));
  expect(readdirSync(path.join(box.cwd, '.reprise/runs'))).toHaveLength(100);
  expect(store.list().filter(({ id }) => id >= first.id)).toHaveLength(4);
  box.write(`.reprise/runs/${first.id}.json`, '{"format":1}');
  const { code, stderr } = await box.reprise(['runs', 'list']);
  expect([code, stderr]).toEqual([0, expect.stringContaining(`${first.id}.json cannot be read`)]);
  expect((await box.reprise(['prune', '--delete'])).stderr).toContain('[run_damaged]');
});

test('runs that do not fit in memory together are exported, compared and pruned by', async () => {
  const box = await project();
  await box.run({ pays: 'Pay' });
  const store = new RunStore(box.cwd);
  const [first] = store.list();
  const used = Array.from({ length: 1000 }, (_, number) => `default/${'a'.repeat(1000)}.json#${number}`);
  for (let index = 0; index < 30; index++)
    store.write({ ...first, id: `20200101-000000000-${100000 + index}`, takes: [{ ...first.takes[0], used }] });
  const inLittleMemory = (...words) => box.reprise(words, { env: { NODE_OPTIONS: '--max-old-space-size=24' } });
  const results = await Promise.all(
    [['runs', 'export'], ['runs', 'flaky'], ['prune']].map((words) => inLittleMemory(...words)),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(JSON.parse(results[0].stdout).map(({ takes }) => takes[0].used.length)).toEqual([1, ...Array(30).fill(1000)]);
});

test('a run that has ended is summed up once, until its document changes or goes', async () => {
  const box = await project();
  await box.run({ pays: 'Pay' });
  const store = new RunStore(box.cwd);
  const [[run], [summary]] = [store.list(), store.summaries()];
  expect(store.summaries()[0]).toBe(summary);
  box.write(`.reprise/runs/${run.id}.json`, '{');
  expect([store.summaries(), store.faults.size]).toEqual([[], 1]);
  store.write({ ...run, status: 'failed' });
  expect([store.summaries()[0].head.status, store.faults.size]).toEqual(['failed', 0]);
  rmSync(path.join(box.cwd, '.reprise'), { recursive: true });
  expect(store.summaries()).toEqual([]);
});

test.each(['SIGTERM', 'SIGKILL'])('a run that gets %s is aborted', async (signal) => {
  const box = await project();
  const { child } = box.start(['run', '--', ...script("await say('Hi'); process.stdin.resume()")]);
  const store = new RunStore(box.cwd);
  await vi.waitFor(() => expect(store.list()[0]?.status).toBe('running'), PATIENT);
  expect((await box.reprise(['prune', '--delete'])).stderr).toContain('is still using these cassettes');
  child.kill(signal);
  await once(child, 'exit');
  child.stdin.end();
  expect((await box.json('runs')).status).toBe('aborted');
});

test('serve is a run once it has been used', async () => {
  const box = await project();
  await (await box.serve('auto')).stop();
  const server = await box.serve('auto');
  await ask(server, chat('Hi'));
  await server.stop();
  expect(await box.json('runs', 'list')).toMatchObject([{ kind: 'serve', status: 'passed', counts: { recorded: 1 } }]);
});

test.each([
  ['passed', 'passed'],
  ['failed', 'failed'],
  [undefined, 'aborted'],
])(
  "the run of a bare runner whose test's result is %s is %s as soon as the runner has gone",
  async (result, status) => {
    const box = await project();
    const runner = spawn(process.execPath, ['-e', 'process.stdin.resume()', '--', '-t', 'pays']);
    onTestFinished(() => void runner.kill());
    const url = (await box.reprise(['attach', '--runner', `${runner.pid}`])).stdout.trim();
    const body = JSON.stringify({ cassette: 'pays', test: { file, title: 'pays' } });
    const { id } = await (await fetch(`${url}/_reprise/takes`, { method: 'POST', body })).json();
    if (result) await fetch(`${url}/_reprise/takes/${id}?result=${result}`, { method: 'DELETE' });
    runner.stdin.end();
    await once(runner, 'exit');
    const run = await box.json('runs');
    expect(run).toMatchObject({ kind: 'attach', status });
    expect(run.command.slice(-2)).toEqual(['-t', 'pays']);
  },
);

test('no secret reaches the history or a report', async () => {
  const box = await project();
  const [known, flagged] = ['orange-walrus-tuesday', 'hunter2'];
  const words = [known, '--api-key', flagged, `--password=${flagged}`, `DB_TOKEN=${flagged} go`];
  const options = { words, env: { SHOP_SECRET: known }, flags: ['--mode=replay', '--report=r.md', '--report=r.xml'] };
  await box.run({ [`logs in with ${known}`]: { file, cassette: 'login', says: `Use ${known}` } }, options);
  const [name] = readdirSync(path.join(box.cwd, '.reprise/runs'));
  for (const text of [`.reprise/runs/${name}`, 'r.md', 'r.xml'].map((each) => read(box, each))) {
    expect(text).toContain('logs in with REDACTED');
    expect(text).not.toMatch(new RegExp(`${known}|${flagged}`));
  }
});

test('--json may come before the word that says what to show', async () => {
  const box = await project();
  for (const word of ['list', 'evals'])
    expect(await box.reprise(['runs', '--json', word])).toMatchObject({ code: 0, stdout: '[]\n' });
});

test("a cause's id begins with its run's, also in a document that has only numbers", async () => {
  const box = await project();
  await box.run({ a: 'one' });
  const { stderr } = await box.run({ a: 'two' }, { flags: ['--mode=replay'] });
  const run = await box.json('runs');
  const advice = `reprise accept ${run.id.slice(-6)}-1`;
  expect([stderr, run.causes[0].text]).toEqual(Array(2).fill(expect.stringContaining(advice)));
  const causes = run.causes.map(({ id, text, ...rest }) => ({ ...rest, text: text.replace(id, '1') }));
  box.write(`.reprise/runs/${run.id}.json`, { ...run, causes });
  expect((await box.reprise(['runs'])).stdout).toContain(advice);
});
