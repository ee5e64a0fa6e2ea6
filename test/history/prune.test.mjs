import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { areAllShards, suiteOf } from '../../src/history/suite.ts';
import { findUnused } from '../../src/history/unused.ts';
import { FileStore } from '../../src/store/file-store.ts';
import { project } from './suite.mjs';

const file = 'shop.test.js';
const wordsOf = (name) => path.basename(name).replace(/-\w+\.json$/, '');
const offered = async (box, ...flags) => (await box.json('prune', ...flags)).unused.map((lot) => wordsOf(lot.file));
const latest = async (box) => (await box.json('runs')).id;

test('three edits and a filtered run leave three orphans, which go only on --delete', async () => {
  const box = await project();
  for (const pays of ['one', 'two', 'three', 'four']) await box.run({ pays, ships: 'ship' });
  await box.run({ pays: 'four', ships: 'ship' }, { words: ['-t', 'pays'] });
  const before = box.files();
  expect((await box.reprise(['prune'])).stdout).toMatch(/one-.*three-.*two-.*Judging by:.*To delete 3 recordings/s);
  expect(box.files()).toEqual(before);
  await box.reprise(['prune', '--delete']);
  expect(Object.keys(box.files()).map(wordsOf)).toEqual(['four', 'ship']);
  expect((await box.run({ pays: 'four', ships: 'ship' }, { flags: ['--mode=replay'] })).code).toBe(0);
});

test.each([
  ['a name filter', { pays: 'new', ships: 'ship' }, { words: ['-t', 'pays'] }],
  ['a shard', { pays: 'new', more: 'more' }, { words: ['--shard=1/2'] }],
  ['a file argument', { pays: 'new', more: 'more' }, { words: ['pay.test.js'] }],
  ['a variable', { pays: 'new', more: 'more' }, { env: { TEST_SUITE: 'smoke' } }],
  ['PYTEST_ADDOPTS', { pays: 'new', more: 'more' }, { env: { PYTEST_ADDOPTS: '-k pays' } }],
  ['a filter that nothing shows', { pays: 'new' }, {}],
  ['a failure', { pays: 'new', more: 'more' }, { exit: 1 }],
  ['a miss', { pays: 'new', ships: 'ship' }, { flags: ['--mode=replay'] }],
  ['passthrough', { pays: 'pay', ships: 'ship' }, { flags: ['--mode=passthrough'] }],
  ['no request', {}, {}],
])('a run with %s offers nothing of a cassette that tests share', async (_, tests, options) => {
  const box = await project();
  await box.run({ pays: 'pay', ships: 'ship' });
  await box.run(tests, options);
  expect(await offered(box)).toEqual([]);
});

test('a skip in a test file casts doubt on a shared cassette, and --complete settles it', async () => {
  const box = await project();
  await box.run({ pays: 'pay', ships: 'ship' });
  box.write(file, "test.skip('ships', ship)");
  await box.run({ pays: 'pay', more: 'more' });
  const { stdout } = await box.reprise(['prune']);
  expect(stdout).toMatch(/Nothing to prune.*Kept 1 recording in default: .*shop.test.js can leave tests out/s);
  expect(await offered(box, ...stdout.match(/--complete \w+/)[0].split(' '))).toEqual(['ship']);
});

test('a recording stays while any command that used it has not moved on', async () => {
  const box = await project();
  await box.run({ a: 'both' }, { words: ['e2e'] });
  await box.run({ a: 'both' });
  await box.run({ a: 'new' });
  expect(await offered(box)).toEqual([]);
  await box.run({ a: 'new' }, { words: ['e2e'] });
  expect(await offered(box)).toEqual(['both']);
});

test('what no kept run has used needs --complete, which takes only whole, passing runs', async () => {
  const box = await project();
  await box.run({ a: 'a', b: 'b', c: 'theirs' });
  rmSync(path.join(box.cwd, '.reprise'), { recursive: true });
  const ids = [];
  for (const [tests, options] of [
    [{ a: 'a' }, { exit: 1 }],
    [{ a: 'a' }, { words: ['--shard', '1/2'] }],
    [{ b: 'b' }, { words: ['--shard', '2/2'] }],
  ]) {
    await box.run(tests, options);
    ids.push(await latest(box));
  }
  expect(await offered(box)).toEqual([]);
  expect((await box.reprise(['prune', '--complete', ids[0]])).stderr).toContain('its status is failed');
  expect((await box.reprise(['prune', '--complete', ids[1]])).stderr).toContain('it was run with --shard 1/2');
  expect(await offered(box, '--complete', ids[1], ids[2])).toEqual(['theirs']);
});

test('files that changed after the run, damaged files and runs of another branch are left alone', async () => {
  const box = await project();
  box.git('init', '-qb', 'main');
  box.git('commit', '--allow-empty', '-qm', 'Start');
  await box.run({ a: 'one', b: 'two' });
  await box.run({ a: 'three', b: 'four' });
  const [name, text] = Object.entries(box.files()).find(([each]) => wordsOf(each) === 'one');
  box.git('checkout', '-qb', 'other');
  expect(await offered(box)).toEqual([]);
  box.git('checkout', '-q', 'main');
  box.write(`cassettes/${name}`, text);
  box.write('cassettes/default/broken-1.json', '<<<<<<< HEAD');
  const { code, stderr } = await box.reprise(['prune', '--delete', '--complete', 'latest']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('broken-1.json cannot be read')]);
  expect(Object.keys(box.files()).map(wordsOf)).toEqual(['broken', 'four', 'one', 'three']);
});

test("a test that passes speaks for its own cassette, even in a filtered, failed run, and for no other's", async () => {
  const box = await project();
  const failing = (says) => ({ file, says, results: ['failed'] });
  for (const age of ['old', 'new']) await box.run({ pays: failing(`pay ${age}`), ships: failing(`ship ${age}`) });
  const pays = { file, says: 'pay new', results: ['failed', 'passed'] };
  await box.run({ pays }, { words: ['-t', 'pays'], exit: 1 });
  await box.run({ ships: { file } });
  expect(await offered(box)).toEqual(['pay-old']);
});

test.each([[file], [undefined]])(
  'one model of a matrix is no ground for pruning the other (file: %s)',
  async (file) => {
    const box = await project();
    const run = (model, says) => box.run({ pays: { file, says, model } });
    for (const model of ['a', 'b']) await run(model, 'pay');
    expect((await box.reprise(['prune'])).stdout).toMatch(/Nothing to prune.*Kept 1 recording.*model matrix/s);
    expect((await run('a', 'buy')).stderr).toContain('Kept 2 unused recordings');
    await run('b', 'buy');
    await box.reprise(['prune', '--delete']);
    expect(Object.keys(box.files()).map(wordsOf)).toEqual(['buy', 'buy']);
    expect(await offered(box, '--complete', 'latest', 'latest~1')).toEqual([]);
    expect(await offered(box, '--complete', 'latest')).toEqual(['buy']);
    rmSync(path.join(box.cwd, '.reprise'), { recursive: true });
    await run('b', 'buy');
    expect(await offered(box)).toEqual([]);
  },
);

test('a recording that its test did without, and then needed again, is kept', async () => {
  const box = await project();
  for (const says of ['short', 'long', 'short', 'long']) await box.run({ pays: { file, says } });
  expect(await offered(box)).toEqual([]);
});

test('a cassette that is not named after its test, and the shared one, may be needed by others', async () => {
  const box = await project();
  const using = (says) => ({ file, says, cassette: 'common', lists: `?for=${says}` });
  await box.run({ pays: using('pay'), ships: using('ship') });
  await box.run({ pays: using('pay') });
  await box.run({ pays: using('pay'), more: using('more') });
  expect(Object.keys(box.files()).filter((name) => name.startsWith('shared'))).toHaveLength(3);
  expect(await offered(box)).toEqual([]);
});

test('the cassettes of a renamed test and of a deleted file go, and that of a skipped test never', async () => {
  const box = await project();
  box.write(file, "test('pays', pay)");
  box.write('gone.test.js', "test('goes', go)");
  box.write('slow.test.js', "test('waits', wait)");
  const [goes, waits] = [
    { file: 'gone.test.js', says: 'go' },
    { file: 'slow.test.js', says: 'wait' },
  ];
  await box.run({ pays: { file, says: 'pay' }, goes, waits });
  box.write(file, "test('buys', pay)");
  box.write('slow.test.js', "test.skip('waits', wait)");
  rmSync(path.join(box.cwd, 'gone.test.js'));
  await box.run({ buys: { file, says: 'buy' } });
  expect(await offered(box)).toEqual(['go', 'pay']);
  await box.reprise(['prune', '--delete', '--complete', 'latest']);
  expect(readdirSync(box.dir).sort()).toEqual(['.journal', file, 'slow.test.js']);
  expect(Object.keys(box.files()).map(wordsOf)).toEqual(['buy', 'wait']);
});

test('in an MCP file, what a used recording names stays, and so do answers and pings', async () => {
  const box = await project();
  const exchange = (id, method, channel) => ({
    id,
    recordedAt: '2025-01-01T00:00:00.000+00:00',
    takeAgeMs: 0,
    request: {
      method: 'MCP',
      route: 'notes',
      path: `/${method}`,
      form: 'json',
      body: { jsonrpc: '2.0', id: 1, method },
    },
    channel,
    reply: { status: 200, headers: {}, framing: 'lines', ms: '0', frames: ['{}\n'] },
  });
  const exchanges = [
    exchange('0000000a', 'tools/call', {}),
    exchange('0000000b', 'tools/call', { after: ['0000000a'] }),
    exchange('0000000c', 'tools/call', { since: '0000000b' }),
    exchange('0000000d', 'tools/call', { answers: '0000000c' }),
    exchange('0000000e', 'ping', {}),
    exchange('0000000f', 'tools/call', { after: ['0000000c'] }),
  ];
  box.write('cassettes/default/mcp-notes.json', { format: 1, exchanges });
  const unused = { why: 'unused', runs: [{ startedAt: new Date().toISOString(), ms: 1000 }] };
  const evidence = { judge: () => (key) => (key.endsWith('c') ? 'used' : unused) };
  expect(findUnused(new FileStore(box.dir, false), evidence)).toMatchObject({
    damaged: [],
    unused: [{ ids: ['0000000f'] }],
  });
});

test.each([
  [['npm', 'test', '--', '-t', 'a b'], ['npm', 'test'], ['-t a b']],
  [
    ['pytest', '-kcoupon', '--lf', 'tests'],
    ['pytest', 'tests'],
    ['-kcoupon', '--lf'],
  ],
  [['node', '--test', '--test-name-pattern=a'], ['node', '--test'], ['--test-name-pattern=a']],
  [['sh', '-c', 'jest --testNamePattern "a b" -i'], ['sh', '-c', 'jest', '-i'], ['--testNamePattern "a b"']],
])('%j is %j with filters', (command, rest, filters) => {
  expect(suiteOf(command)).toEqual({ name: JSON.stringify(rest), filters });
});

test('shards count only all together', () => {
  const sets = [
    ['1/2', '2/2'],
    ['1/2', '1/2'],
    ['1/2', '2/3'],
  ];
  expect(sets.map((set) => areAllShards(set.map((shard) => [`--shard=${shard}`])))).toEqual([true, false, false]);
});
