import { renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { systemCode } from '../core/error.js';
import { makeFolder, makeIgnoredFolder } from '../core/files.js';
import { retryRenameSync } from '../core/rename-retry.js';

/** Where Reprise keeps what is not meant for git. */
export const stateFolder = (cwd: string): string => path.join(cwd, '.reprise');

/** A read-only checkout replays, and keeps no state. */
export const isReadOnly = (error: unknown): boolean => ['EROFS', 'EACCES', 'EPERM'].includes(systemCode(error) ?? '');

export function makeStateFolder(cwd: string, inner: string): void {
  makeIgnoredFolder(stateFolder(cwd));
  makeFolder(path.join(stateFolder(cwd), inner));
}

/** Writes a file under `.reprise/` in one step, so that no reader sees half of it. */
export function writeState(cwd: string, name: string, text: string): void {
  const file = path.join(stateFolder(cwd), name);
  makeStateFolder(cwd, path.dirname(name));
  const scratch = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(scratch, text);
    retryRenameSync(() => renameSync(scratch, file));
  } finally {
    rmSync(scratch, { force: true });
  }
}
