import { existsSync, mkdirSync, readdirSync, realpathSync, type Stats, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { systemCode } from './error.js';

/** A path for messages: relative if it is inside the working folder. */
export function shown(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') ? file : relative || '.';
}

/** A path from `folder`, with `/` on every system. */
export const pathFrom = (folder: string, place: string): string =>
  path.relative(folder, place).replaceAll(path.sep, '/');

/** The result of `read`, or `otherwise` if what it reads is not there. */
export function ifPresent<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return otherwise;
    throw error;
  }
}

/** The paths in a folder that have this ending. None if the folder is not there. */
export const filesIn = (folder: string, ending: string): string[] =>
  ifPresent(() => readdirSync(folder), [])
    .filter((name) => name.endsWith(ending))
    .map((name) => path.join(folder, name));

/** The result of `read`, or `otherwise` if it fails for any reason. */
export function ifReadable<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

/** Whether two paths lead to one file, through any links. */
export const isSameFile = (one: string, other: string): boolean =>
  ifReadable(() => realpathSync(one) === realpathSync(other), false);

/** Changes whenever the file does. Empty if there is none. */
export const stampOf = (stats: Stats | undefined): string =>
  stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : '';

export const hasNoRoom = (error: unknown): boolean => ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(systemCode(error) ?? '');

/** With its parents. Node's own `recursive` reports a read-only or full disk as ENOENT. */
export function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  if (path.dirname(folder) !== folder) makeFolder(path.dirname(folder));
  try {
    mkdirSync(folder);
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  }
}

/** Makes a folder that keeps itself out of git. */
export function makeIgnoredFolder(folder: string): void {
  makeFolder(folder);
  const ignore = path.join(folder, '.gitignore');
  // Keep a non-empty file, which may belong to another user, as in a container. A full disk or a kill leaves an empty
  // one.
  if (statSync(ignore, { throwIfNoEntry: false })?.size) return;
  try {
    writeFileSync(ignore, '*\n');
  } catch (error) {
    // Go on with a full disk: the caller may be about to delete recordings, which frees space.
    if (!hasNoRoom(error)) throw error;
  }
}
