import { describe } from 'vitest';
import { FileStore } from '../../src/store/file-store.ts';
import { tempFolder } from '../support/sandbox.mjs';
import { storeContract } from './contract.mjs';

describe('a store of files', () => {
  storeContract(() => {
    const dir = tempFolder();
    return () => new FileStore(dir, true);
  });
});
