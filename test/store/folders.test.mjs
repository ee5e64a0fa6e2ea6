import { mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cassetteFolder, oldFolder, parentFolders, presentFolder } from '../../src/store/cassette/name.ts';
import { FileStore } from '../../src/store/file-store.ts';
import { Journal, readJournal } from '../../src/store/journal.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const SUITE = 'test/support.test/when the customer has paid with a coupon and asks for a refund';
const LONG = `${SUITE}/looks the order up before it answers, and says why`;
/** As the first release named it. */
const OLD =
  'test/support.test/when-the-customer-has-paid-with-a-coupon-and-asks-for-a-refund/looks-the-order-up-before-it-answers-5c76af';

test('a folder has at most 120 characters, and no other name has it', () => {
  const parts = ['a', 'word '.repeat(15), 'why? '.repeat(30), '東'.repeat(50), '𠮷'.repeat(39), 'v1.'.repeat(20)];
  const names = parts.flatMap((part) =>
    [2, 3, 5, 16].flatMap((depth) => {
      const same = Array(depth).fill(`${part}0`);
      return [same, ...same.map((_, place) => same.with(place, `${part}1`))].map((each) => each.join('/'));
    }),
  );
  const folders = names.map(cassetteFolder);
  expect(new Set(folders).size).toBe(names.length);
  for (const folder of folders) {
    expect(folder.length).toBeLessThanOrEqual(120);
    expect(folder).not.toMatch(/-[0-9a-f]{6,}-[0-9a-f]{6,}/);
    expect([folder.isWellFormed(), cassetteFolder(folder), oldFolder(folder)]).toEqual([true, folder, folder]);
  }
});

test('a shortened folder stays below that of its suite', () => {
  expect(parentFolders(SUITE)).toContain(path.posix.dirname(cassetteFolder(LONG)));
});

test('a checksum gives way to the hash', () => {
  const name = 'tests/test_trip/test_city[new-york]-1a2b3c4d';
  expect(cassetteFolder(name)).toMatch(/\/test_city-new-york-[0-9a-f]{6}$/);
  expect(oldFolder(name)).toMatch(/\/test_city-new-york-1a2b3c4d-[0-9a-f]{6}$/);
  expect(presentFolder(oldFolder(name))).toBeUndefined();
});

test('an old folder gives the present one', () => {
  for (const name of ['cart/adds', 'cart/adds #2', LONG])
    expect(presentFolder(oldFolder(name))).toBe(cassetteFolder(name));
  expect(presentFolder('Named By Hand')).toBeUndefined();
});

test('a cassette in a folder of the old rule is replayed, added to and listed there', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto', { cassette: LONG }), chat('Hi'));
  await box.open('replay');
  mkdirSync(path.dirname(path.join(box.dir, OLD)), { recursive: true });
  renameSync(path.join(box.dir, cassetteFolder(LONG)), path.join(box.dir, OLD));
  const proxy = await box.open('auto', { cassette: LONG });
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('replayed');
  await ask(proxy, chat('Bye'));
  await proxy.stop();
  const store = new FileStore(box.dir, false);
  expect(store.cassettes()).toEqual([OLD]);
  for (const words of [
    ['ls', LONG],
    ['ls', SUITE],
    ['show', LONG],
    ['export', LONG],
    ['check', LONG],
  ])
    expect(await box.reprise(words), words[0]).toMatchObject({ code: 0 });

  const [file] = store.files(OLD);
  const journal = new Journal(box.cwd);
  journal.commit({ cassette: OLD, file, put: store.read(OLD, file).recordings[0] });
  journal.close();
  expect(readJournal(journal.file).changes).toMatchObject([{ cassette: OLD }]);
});
