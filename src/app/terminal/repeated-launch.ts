import type { CommandLauncher } from '../hygiene/offline.js';
import { tell } from './output.js';
import { onStopSignal } from './signals.js';

/** Ends a series of runs with the exit code of a command that was interrupted, or could not start. */
export class Stopped {
  constructor(readonly code: number) {}
}

/** The exit code of a series of runs, whether it ends or is stopped. */
export const untilStopped = (runs: Promise<number>): Promise<number> =>
  runs.catch((error) => {
    if (error instanceof Stopped) return error.code;
    throw error;
  });

/** For `reprise NAME`, which runs `command` several times. */
export function launcherFor(name: string, command: string[]): CommandLauncher {
  let isStopping = false;
  onStopSignal(() => {
    isStopping = true;
  });
  return async (proxy, env, title, isSilent) => {
    const { launchQuietly } = await import('./launch.js');
    if (isStopping) throw new Stopped(1);
    tell(`reprise ${name}: ${title}`);
    const { code, hasStarted, isInterrupted } = await launchQuietly(command, proxy, env, isSilent);
    if (!hasStarted || isInterrupted) throw new Stopped(code || 1);
    return code;
  };
}
