import { mkdirSync, type Stats, statSync, writeFileSync } from 'node:fs';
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

/** Makes a folder that keeps itself out of git. */
export function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  const ignore = path.join(folder, '.gitignore');
  // One that is whole may be another user's, as a container's is. A full disk or a kill leaves an empty one.
  if (statSync(ignore, { throwIfNoEntry: false })?.size) return;
  try {
    writeFileSync(ignore, '*\n');
  } catch (error) {
    // Deleting needs no room, and is the way to make some.
    if (systemCode(error) !== 'ENOSPC') throw error;
  }
}
