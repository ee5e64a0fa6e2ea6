import type { Stats } from 'node:fs';
import path from 'node:path';
import { systemCode } from './error.js';

/** A path as short as it can be written from the working folder. */
export function shown(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') ? file : relative || '.';
}

/** The result of `read`, or `otherwise` if what it reads is not there. */
export function ifPresent<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return otherwise;
    throw error;
  }
}

/** Changes whenever the file does. Empty if there is none. */
export const stampOf = (stats: Stats | undefined): string =>
  stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : '';
