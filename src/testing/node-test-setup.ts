import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isSameFile } from '../core/files.js';

/**
 * Set by a test file's process, to mark the processes that its tests start: they inherit `--import` but run no tests.
 */
const CLAIMED = 'REPRISE_NODE_TEST_FILE';

/** Why the module `own` was loaded: by a test file, or by `--import` into a process that does or does not run tests. */
export function roleOf(own: string): 'fixture' | 'set-up' | 'no tests' {
  const { env, execArgv } = process;
  const flags = [...execArgv, ...(env.NODE_OPTIONS?.split(/\s+/) ?? [])];
  const isOwn = (name: string): boolean =>
    name === 'reprise-proxy/node-test' ||
    isSameFile(name.startsWith('file:') ? fileURLToPath(name) : path.resolve(name), own);
  if (!flags.some((flag) => isOwn(flag.replace(/^--import=|"/g, '')))) return 'fixture';
  const isRunner = flags.includes('--test') && !env.NODE_TEST_CONTEXT;
  if (isRunner && !/test-isolation[= ]none/.test(flags.join(' '))) {
    delete env[CLAIMED];
    return 'no tests';
  }
  if (env[CLAIMED]) return 'no tests';
  env[CLAIMED] = 'true';
  return 'set-up';
}
