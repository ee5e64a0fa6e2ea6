import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Environment } from '../core/exchange.js';

export interface Checkout {
  commit?: string;
  branch?: string;
}

/** Empty outside a repository, or without git. */
export async function checkoutOf(cwd: string, env: Environment): Promise<Checkout> {
  const options = { cwd, env, timeout: 2000, windowsHide: true };
  const { stdout } = await promisify(execFile)('git', ['rev-parse', 'HEAD', '--abbrev-ref', 'HEAD'], options).catch(
    () => ({ stdout: '' }),
  );
  const [commit, branch] = stdout.trim().split(/\r?\n/);
  if (!commit) return {};
  // CI checks out a commit, and names its branch in a variable.
  return { commit, branch: branch === 'HEAD' ? env.GITHUB_HEAD_REF || env.CI_COMMIT_REF_NAME || undefined : branch };
}
