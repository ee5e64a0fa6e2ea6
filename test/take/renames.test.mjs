import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { FileStore } from '../../src/store/file-store.ts';
import { ControlClient } from '../../src/testing/client.ts';
import { namesOf, testFileOf } from '../../src/testing/test-names.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const FILE = 'test/shop.test.js';
const LONG = 'refunds an order that was paid with a coupon and sent to an address in another country';
const sourceOf = (names) => names.flatMap((name) => name.split(' > ').map((each) => `test('${each}', f);`)).join('\n');

/** `run` plays a fixture. Its `tests` give what each says, by `SUITE > TITLE`. */
async function project() {
  const box = await sandbox(echo);
  async function run(tests, options = {}) {
    const { mode = 'auto', file = FILE, isListed = true, only, result = 'passed', rest } = options;
    const names = Object.keys(tests);
    const location = box.write(file, options.source ?? sourceOf(names));
    const client = new ControlClient((await box.open(mode)).url);
    const all = isListed ? names.map((name) => name.split(' > ')) : undefined;
    let described;
    for (const name of only ?? names) {
      const take = await client.open({ ...namesOf(box.cwd, location, name.split(' > ')), ...rest });
      if (take.opened.isNew) described ??= client.describeFile(testFileOf(box.cwd, location, { all }));
      await described;
      for (const text of [tests[name]].flat()) await ask(take, chat(text));
      await take.close(result);
    }
    return client.report();
  }
  return { ...box, run };
}

describe.each([true, false])('where the runner lists its tests: %s', (isListed) => {
  test.each([
    ['test', { adds: 'a', pays: 'b' }, { 'adds an item': 'a', pays: 'b' }],
    ['suite', { 'cart > adds': 'a', 'cart > pays': 'a' }, { 'basket > pays': 'a', 'basket > adds': 'a' }],
    ['long suite', { [`${LONG} > ${LONG}?`]: 'a' }, { [`it ${LONG} > ${LONG}?`]: 'a' }],
    ['long test', { [`${LONG} > x${LONG}`.slice(0, 160)]: 'a' }, { [`${LONG} > y${LONG}`.slice(0, 160)]: 'a' }],
    ['file', { 'cart > adds': 'a' }, { 'cart > adds': 'a' }, 'test/new/store.test.js'],
  ])('a renamed %s replays where it is, and moves in auto', async (_, before, after, file) => {
    const box = await project();
    await box.run(before, { isListed });
    const [recorded, calls] = [box.files(), box.upstream.seen.length];
    if (file) rmSync(path.join(box.cwd, FILE));
    const replayed = await box.run(after, { isListed, file, mode: 'replay' });
    expect(replayed.summary).toMatch(/! Found the old recordings of . renamed tests?\. .*REPRISE_MODE=auto\n.* → /);
    expect([replayed.ok, box.files()]).toEqual([true, recorded]);

    const { summary, renamed } = await box.run(after, { isListed, file });
    expect(summary).toMatch(/! Moved the recordings of . renamed tests?\. Commit the move:/);
    expect(Object.values(box.files()).sort()).toEqual(Object.values(recorded).sort());
    if (renamed.length > 1) for (const { from, to } of renamed) expect(path.basename(to)).toBe(path.basename(from));
    expect(await box.run(after, { isListed, file, mode: 'replay' })).toMatchObject({ ok: true, renamed: [] });
    expect(box.upstream.seen).toHaveLength(calls);
  });

  const each = (list) => `for (const fruit of ${list}) test(\`adds \${fruit}\`, f);`;
  test.each([
    ['a new test beside one that is filtered out', 'adds', { adds: 'a', sums: 'a' }],
    ['a new test beside one under an if', 'adds', { sums: 'a' }, "if (key) test('adds', f); test('sums', f);"],
    ['a new parameter', 'adds figs', { 'adds figs': 'a', 'adds plums': 'a' }, each("['figs', 'plums']")],
    ['a parameter from the environment', 'adds figs', { 'adds plums': 'a' }, each('process.env.FRUIT')],
    ['a new test beside a table', 'adds figs', { 'adds figs': 'a', sums: 'a' }, `${each('all')} test('sums', f);`],
    ['a new test beside a twin', 'adds #2', { adds: 'a', 'adds #2': 'a', sums: 'a' }, sourceOf(['adds > adds > sums'])],
    ['a new test in a renamed suite', 'cart > adds', { 'basket > adds': 'a', 'basket > sums': 'a' }],
    ['a copy of a file', 'adds', { adds: 'a' }, undefined, 'test/copy.test.js'],
    ['a renamed test that asks something else', 'adds', { sums: 'b' }],
  ])('%s is no rename', async (_, old, tests, source, file) => {
    const box = await project();
    await box.run({ [old]: 'a' });
    const recorded = box.files();
    const report = await box.run(tests, { isListed, source, file, only: Object.keys(tests).slice(-1) });
    expect(report).toMatchObject({ renamed: [], counts: { recorded: 1, replayed: 0 } });
    expect(box.files()).toMatchObject(recorded);
  });
});

test('a test that an imported module declares is not gone', async () => {
  const box = await project();
  await box.run({ adds: 'a' });
  box.write('test/common.js', sourceOf(['adds']));
  const source = `import './common.js'; ${sourceOf(['sums'])}`;
  expect((await box.run({ sums: 'a' }, { isListed: false, source })).renamed).toEqual([]);
});

test('a cassette that the user named is not that of a gone file', async () => {
  const box = await project();
  await box.run({ adds: 'a' }, { rest: { cassette: 'checkout/adds' } });
  expect((await box.run({ adds: 'a' })).renamed).toEqual([]);
});

test('record, and a test with a cassette of its own, look for no other', async () => {
  const box = await project();
  await box.run({ adds: 'a', pays: 'b' });
  expect(await box.run({ pays: 'a' }, { mode: 'replay' })).toMatchObject({ ok: false, renamed: [] });
  expect(await box.run({ sums: 'a' }, { mode: 'record' })).toMatchObject({ counts: { recorded: 1 }, renamed: [] });
});

test('a test that needs only a part copies that part, and the old folder stays whole', async () => {
  const box = await project();
  await box.run({ adds: ['a', 'b'] });
  const recorded = box.files();
  const report = await box.run({ sums: ['a', 'c'] });
  expect(report).toMatchObject({ counts: { replayed: 1, recorded: 1 }, unusedIn: [] });
  expect(report.summary).toContain('! Copied recordings for 1 renamed test.');
  expect(box.files()).toMatchObject(recorded);
  expect(readdirSync(path.join(box.dir, 'test/shop.test/sums')).map(([word]) => word)).toEqual(['a', 'c']);
});

test('a test that fails halfway moves nothing', async () => {
  const box = await project();
  await box.run({ adds: ['a', 'b'] });
  const recorded = box.files();
  expect((await box.run({ sums: 'a' }, { result: 'failed' })).renamed).toMatchObject([{ outcome: 'read' }]);
  expect(box.files()).toEqual(recorded);
});

test('a renamed test gets the clock of its old cassette', async () => {
  const box = await project();
  const clockOf = async (title) => {
    const location = box.write(FILE, sourceOf([title]));
    const { url } = await box.open('auto');
    const client = new ControlClient(url);
    const take = await client.open(namesOf(box.cwd, location, [title]));
    await client.describeFile(testFileOf(box.cwd, location, {}));
    const { json } = await ask({ url }, undefined, { path: `/_reprise/takes/${take.id}/clock` });
    await ask(take, chat('a'));
    await take.close('passed');
    return json.recordedAt;
  };
  expect(await clockOf('adds')).toBe(await clockOf('sums'));
});

test('new tests read each old cassette once, and a replay looks for none', async () => {
  const box = await project();
  const suite = (word) => Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`${word} ${n}`, `${word} ${n}`]));
  await box.run(suite('old'));
  const [walks, reads] = ['cassettes', 'read'].map((method) => vi.spyOn(FileStore.prototype, method));
  await box.run(suite('new'));
  expect(reads.mock.calls.filter(([cassette]) => cassette.includes('/old-'))).toHaveLength(20);
  await box.run(suite('new'), { mode: 'replay' });
  expect(walks).toHaveBeenCalledTimes(1);
  vi.restoreAllMocks();
});
