import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { tryParse } from '../core/json.js';
import { stateFolder, writeState } from '../history/state-folder.js';
import type { Cause } from '../take/tally.js';

/** What the last run missed, for `reprise accept`. */
export interface LastMisses {
  dir: string;
  causes: Cause[];
  /** Recordings that did match. */
  replayed: string[];
  /** The command that would record them. */
  recordAgain?: string;
}

const NAME = 'misses.json';

export function writeLastMisses(cwd: string, misses: LastMisses): void {
  if (misses.causes.length) writeState(cwd, NAME, JSON.stringify(misses));
  else rmSync(path.join(stateFolder(cwd), NAME), { force: true });
}

export function readLastMisses(cwd: string): LastMisses | undefined {
  const file = path.join(stateFolder(cwd), NAME);
  return existsSync(file) ? (tryParse(readFileSync(file, 'utf8')) as LastMisses | undefined) : undefined;
}
