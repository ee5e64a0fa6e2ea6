import path from 'node:path';
import { expect, test } from 'vitest';
import { HOST } from '../../src/core/processes.ts';
import { FileStore } from '../../src/store/file-store.ts';
import { isAbandoned } from '../../src/store/journal.ts';
import { tempFolder } from '../support/sandbox.mjs';

const put = (id, times = [1]) => ({
  cassette: 'a',
  file: 'f.json',
  put: {
    id: id.repeat(8),
    world: { now: 1e12, takeStart: 1e12, utcOffset: 0, folders: {} },
    request: { method: 'GET', route: 'api', path: '/', query: '', headers: {}, form: 'none', body: null },
    reply: { status: 200, headers: {}, framing: 'sse', frames: times.map((time) => `data: ${time}\n\n`), times },
  },
});
/** What the next process would find if this one died now. */
const survivors = (dir) => new FileStore(dir, false).read('a', 'f.json').recordings;

test.each([
  ['a draft that grew has all its frames and times', (store) => store.draft('k', put('1', [5, 9, 20])), [[5, 9, 20]]],
  ['a draft that was withdrawn is gone', (store) => store.withdraw('k'), []],
  ['a draft outlives the compaction of its journal', (store) => store.flush(), [[5]]],
])('after a crash, %s', async (_, act, expected) => {
  const dir = tempFolder();
  const store = new FileStore(dir, true);
  store.draft('k', put('1', [5]));
  await act(store);
  expect(survivors(dir).map(({ reply }) => reply)).toEqual(expected.map((times) => put('1', times).put.reply));
  await store.flush();
});

test('a replacement keeps its place, in the journal and in the file', async () => {
  const dir = tempFolder();
  const store = new FileStore(dir, true);
  for (const change of [put('1'), put('2'), { ...put('3'), drop: ['11111111'] }]) store.commit(change);
  expect(survivors(dir)).toEqual([put('3').put, put('2').put]);
  await store.flush();
  expect(survivors(dir)).toEqual([put('3').put, put('2').put]);
});

test('a cassette that is released before it is compacted keeps its new recordings', async () => {
  const store = new FileStore(tempFolder(), true);
  store.commit(put('1'));
  store.release('a');
  expect(store.read('a', 'f.json').recordings).toEqual([put('1').put]);
  await store.flush();
});

test("a journal with this process's id is a dead forerunner's only if it is older than the process", () => {
  const openedAt = (time) => path.join(tempFolder(), `${time}-${HOST}-${process.pid}-00000000.jsonl`);
  expect([Date.now() - 86_400_000, Date.now()].map((time) => isAbandoned(openedAt(time)))).toEqual([true, false]);
});
