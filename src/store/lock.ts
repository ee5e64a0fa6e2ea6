import { randomBytes, randomInt } from 'node:crypto';
import { readlinkSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shortHash } from '../core/digest.js';
import { filesIn, ifPresent, shown } from '../core/files.js';
import { HOST, isRunning } from '../core/processes.js';

const TOUCH_EVERY_MS = 1000;
const STALE_AFTER_MS = 10_000;
const LONGEST_WAIT_MS = 120_000;

/** Containers may share a host name and yet not see each other's processes. */
function processSpace(): string {
  try {
    return shortHash(HOST + readlinkSync('/proc/self/ns/pid'), 8);
  } catch {
    return HOST;
  }
}

export const claimsIn = (folder: string): string[] => filesIn(folder, '.lock');

export function isStale(claim: string): boolean {
  const [space, pid] = path.basename(claim).split('-');
  if (space === processSpace() && !isRunning(Number(pid))) return true;
  return ifPresent(() => statSync(claim).mtimeMs < Date.now() - STALE_AFTER_MS, true);
}

/**
 * Runs `work` while no other process does so for this folder. Each makes a claim under a name of its own, and goes on
 * if it then sees no other. So a dead process's claim can be removed at once, and never a living one's by mistake.
 */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (;;) {
    const own = path.join(folder, `${processSpace()}-${process.pid}-${randomBytes(4).toString('hex')}.lock`);
    writeFileSync(own, '');
    const timer = setInterval(() => utimes(own, new Date(), new Date(), () => {}), TOUCH_EVERY_MS).unref();
    try {
      const others = claimsIn(folder).filter((claim) => claim !== own);
      const holder = others.find((claim) => !isStale(claim));
      if (holder && Date.now() > deadline) throw new Error(`another process keeps the lock ${shown(holder)}`);
      if (!holder) {
        for (const claim of others) rmSync(claim, { force: true });
        return await work();
      }
    } finally {
      clearInterval(timer);
      rmSync(own, { force: true });
    }
    await sleep(randomInt(5, 50));
  }
}
