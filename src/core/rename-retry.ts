// On Windows a file cannot be renamed or replaced while another program has it open, and virus scanners and indexers
// open every new file. So each rename goes through here.
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from './error.js';

const HELD = ['EPERM', 'EACCES', 'EBUSY'];
/** About five seconds in all. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 1250, 1250, 1250];

/** Throws the error unless another try may succeed. On other systems these codes are about permissions, which last. */
function pauseAfter(error: unknown, tries: number): number {
  const isHeld = HELD.includes(systemCode(error) ?? '') && (error as NodeJS.ErrnoException).syscall === 'rename';
  const pause = PAUSES_MS[tries];
  if (process.platform !== 'win32' || !isHeld || !pause) throw error;
  return pause;
}

/** Runs `step`, which ends in a rename, again for as long as the file is held. */
export async function retryRename<T>(step: () => T | Promise<T>): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await step();
    } catch (error) {
      await sleep(pauseAfter(error, tries));
    }
  }
}

/** As `retryRename`, but it blocks the thread while it waits. */
export function retryRenameSync<T>(step: () => T): T {
  for (let tries = 0; ; tries++) {
    try {
      return step();
    } catch (error) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseAfter(error, tries));
    }
  }
}
