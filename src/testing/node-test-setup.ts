import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isSameFile } from '../core/files.js';

/** Set by a test file's process. A process that a test starts inherits the `--import`, and runs no tests. */
const CLAIMED = 'REPRISE_NODE_TEST_FILE';

/** Whether `--import` names the module `own`, and this process is one that runs tests. */
export function claimSetupLine(own: string): boolean {
  const { env, execArgv } = process;
  const flags = [...execArgv, ...(env.NODE_OPTIONS?.split(/\s+/) ?? [])];
  const isOwn = (name: string): boolean =>
    name === 'reprise-proxy/node-test' ||
    isSameFile(name.startsWith('file:') ? fileURLToPath(name) : path.resolve(name), own);
  if (!flags.some((flag) => isOwn(flag.replace(/^--import=|"/g, '')))) return false;
  const isRunner = flags.includes('--test') && !env.NODE_TEST_CONTEXT;
  if (isRunner && !/test-isolation[= ]none/.test(flags.join(' '))) {
    delete env[CLAIMED];
    return false;
  }
  if (env[CLAIMED]) return false;
  env[CLAIMED] = 'true';
  return true;
}
