import { hostname } from 'node:os';
import { shortHash } from './digest.js';
import { systemCode } from './error.js';

export const HOST = shortHash(hostname(), 8);

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'EPERM';
  }
}
