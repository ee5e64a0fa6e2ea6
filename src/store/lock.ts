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
function pidNamespace(): string {
  try {
    return shortHash(HOST + readlinkSync('/proc/self/ns/pid'), 8);
  } catch {
    return HOST;
  }
}

export const lockFilesIn = (folder: string): string[] => filesIn(folder, '.lock');

export function isStale(lockFile: string): boolean {
  const [namespace, pid] = path.basename(lockFile).split('-');
  if (namespace === pidNamespace() && !isRunning(Number(pid))) return true;
  return ifPresent(() => statSync(lockFile).mtimeMs < Date.now() - STALE_AFTER_MS, true);
}

/**
 * Runs `work` while no other process does so for this folder. Each process creates a lock file with a unique name, and
 * proceeds if it then sees no other. Unique names let a dead process's file be removed without any risk of removing a
 * live one's.
 */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (;;) {
    const own = path.join(folder, `${pidNamespace()}-${process.pid}-${randomBytes(4).toString('hex')}.lock`);
    writeFileSync(own, '');
    const timer = setInterval(() => utimes(own, new Date(), new Date(), () => {}), TOUCH_EVERY_MS).unref();
    try {
      const others = lockFilesIn(folder).filter((lockFile) => lockFile !== own);
      const holder = others.find((lockFile) => !isStale(lockFile));
      if (holder && Date.now() > deadline) throw new Error(`another process keeps the lock ${shown(holder)}`);
      if (!holder) {
        for (const lockFile of others) rmSync(lockFile, { force: true });
        return await work();
      }
    } finally {
      clearInterval(timer);
      rmSync(own, { force: true });
    }
    await sleep(randomInt(5, 50));
  }
}
