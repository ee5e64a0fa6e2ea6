import { mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { FileStore } from '../../src/store/file-store.ts';
import { folderEnd } from '../../src/store/transfer.ts';
import { tempFolder } from '../support/sandbox.mjs';

test('a pull that cannot put a file in place leaves no scratch file for git to find', async () => {
  const dir = tempFolder();
  mkdirSync(path.join(dir, 'shop/taken.json'), { recursive: true });
  const putting = folderEnd(new FileStore(dir, false)).put([
    { cassette: 'shop', file: 'taken.json', before: Buffer.alloc(0), after: Buffer.from('{}') },
  ]);
  await expect(putting).rejects.toThrow();
  expect(readdirSync(path.join(dir, 'shop'))).toEqual(['taken.json']);
});

test('a pull writes nothing outside the folder', async () => {
  const end = folderEnd(new FileStore(`${tempFolder()}/cassettes`, true));
  const copy = { cassette: '..', file: 'f.json', before: Buffer.alloc(0), after: Buffer.from('{}') };
  await expect(end.put([copy])).rejects.toThrow('outside the folder');
});
