import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { tryParse } from '../core/json.js';
import { stateFolder, writeState } from '../history/state-folder.js';
import type { MissedRequest } from '../take/miss.js';
import type { Cause } from '../take/tally.js';
import { isSharedDir } from './redis.js';

/** What the last run missed, for `reprise accept`. */
export interface LastMisses {
  dir: string;
  causes: Cause[];
  /** Those that `reprise accept` has taken out of `causes`. */
  accepted?: Cause[];
  /** By the id of their cause. */
  requests?: Record<string, MissedRequest[]>;
  /** Recordings that did match. */
  replayed: string[];
  /** The command that would record them. */
  recordAgain?: string;
}

const NAME = 'misses.json';

export const isInStore = ({ dir }: LastMisses): boolean => isSharedDir(dir);

/** Stores `dir` relative to `cwd`, so that a copy of the project does not point at the original's cassettes. */
export function writeLastMisses(cwd: string, misses: LastMisses): void {
  const dir = isInStore(misses) ? misses.dir : path.relative(cwd, misses.dir);
  if (misses.causes.length || misses.accepted?.length) writeState(cwd, NAME, JSON.stringify({ ...misses, dir }));
  else rmSync(path.join(stateFolder(cwd), NAME), { force: true });
}

const isCause = (cause?: Partial<Cause>): boolean => [cause?.changes, cause?.repairs].every(Array.isArray);

export function readLastMisses(cwd: string): LastMisses | undefined {
  const file = path.join(stateFolder(cwd), NAME);
  if (!existsSync(file)) return undefined;
  const last = tryParse(readFileSync(file, 'utf8')) as Partial<LastMisses> | undefined;
  if (typeof last?.dir !== 'string' || !Array.isArray(last.causes) || !last.causes.every(isCause))
    throw new RepriseError('run_damaged', `${shown(file)} is damaged. Replay again to see what misses.`);
  const misses = last as LastMisses;
  // An earlier release gave causes only numbers.
  for (const cause of misses.causes) cause.id ??= `${cause.number}`;
  return isInStore(misses) ? misses : { ...misses, dir: path.resolve(cwd, misses.dir) };
}
