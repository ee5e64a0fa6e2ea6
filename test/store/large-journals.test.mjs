import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { FileStore } from '../../src/store/file-store.ts';
import { Journal } from '../../src/store/journal.ts';
import { sandbox } from '../support/sandbox.mjs';

const SMALL_HEAP = { env: { NODE_OPTIONS: '--max-old-space-size=96' } };

/** Leaves a dead process's journal with replies of about a megabyte in memory, all for one file. */
function leaveJournal(box, first, count) {
  const folder = path.join(box.dir, '.journal');
  mkdirSync(folder, { recursive: true });
  const journal = new Journal(folder);
  for (let index = first; index < first + count; index++) {
    const put = {
      id: String(index).padStart(8, '0'),
      world: { now: 1e12, takeStart: 1e12, utcOffset: 0, folders: {} },
      request: { method: 'GET', route: 'api', path: `/${index}`, query: '', headers: {}, form: 'none', body: null },
      reply: { status: 200, headers: {}, framing: 'whole', frames: [`→${'word '.repeat(100_000)}`], times: [1] },
    };
    journal.commit({ cassette: 'a', file: 'f.json', put });
  }
  journal.close();
  utimesSync(journal.file, 1, 1);
}

const run = (box, mode, options) => box.reprise(['run', '--mode', mode, '--', process.execPath, '-e', ''], options);
const journals = (box) => readdirSync(path.join(box.dir, '.journal')).filter((name) => name.endsWith('.jsonl'));
const stored = (box) => new FileStore(box.dir, false).read('a', 'f.json').recordings.length;

test('journals that do not fit in memory are refused and kept, until there is more', async () => {
  const box = await sandbox();
  leaveJournal(box, 0, 1);
  leaveJournal(box, 1, 110);
  for (const mode of ['auto', 'replay']) {
    const { code, stderr } = await run(box, mode, SMALL_HEAP);
    expect(stderr).toMatch(/no memory left to read .*\.jsonl\. Its recordings are kept.*--max-old-space-size/);
    expect(code).toBeGreaterThan(0);
    expect(journals(box)).toHaveLength(2);
  }
  await run(box, 'auto');
  expect([journals(box), stored(box)]).toEqual([[], 111]);
});

test('a journal that fits only once is compacted', async () => {
  const box = await sandbox();
  leaveJournal(box, 0, 45);
  expect((await run(box, 'auto', SMALL_HEAP)).code).toBe(0);
  expect([journals(box), stored(box)]).toEqual([[], 45]);
});
