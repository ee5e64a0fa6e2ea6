import { lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import { shortHash } from '../core/digest.js';
import { RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { isRunning } from '../core/processes.js';
import { enclosingTake } from '../core/take-marker.js';
import { endpointOf } from '../upstream/endpoint.js';

/** The file in which a test runner's background proxy tells the runner's workers its address. */
export interface RunnerProxyAddress {
  pid: number;
  url: string;
}

/** The proxy of the `reprise run` that this process is under, if any. */
export const enclosingProxy = (env: Environment): string | undefined =>
  enclosingTake(env)?.replace(/\/[ct]\/[^/]+$/, '');

/**
 * Outside the project, so that a read-only checkout can replay. Private, because workers send keys to the URL in it.
 */
export function runnerProxyFile(cwd: string, runner: number): string {
  const user = process.getuid?.();
  const folder = path.join(tmpdir(), `reprise-runners-${user ?? 'own'}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(folder);
  if (user !== undefined && (uid !== user || mode & 0o022)) {
    throw new RepriseError('forbidden', `Another user can write to ${folder}. Remove it, or set TMPDIR.`);
  }
  return path.join(folder, `${runner}-${shortHash(`${hostname()} ${cwd}`, 12)}`, 'proxy.json');
}

function isListening(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(endpointOf(url), () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

/** The URL in `file`, unless that proxy has exited. */
export async function runnerProxyAt(file: string): Promise<string | undefined> {
  try {
    const { pid, url } = JSON.parse(readFileSync(file, 'utf8')) as RunnerProxyAddress;
    return isRunning(pid) && (await isListening(new URL(url))) ? url : undefined;
  } catch {
    return undefined;
  }
}
