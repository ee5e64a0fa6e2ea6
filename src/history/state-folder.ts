import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Where Reprise keeps what is not meant for git. */
export const stateFolder = (cwd: string): string => path.join(cwd, '.reprise');

export function makeStateFolder(cwd: string, inner: string): void {
  mkdirSync(path.join(stateFolder(cwd), inner), { recursive: true });
  const ignore = path.join(stateFolder(cwd), '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, '*\n');
}

/** Writes a file under `.reprise/` in one step, so that no reader sees half of it. */
export function writeState(cwd: string, name: string, text: string): void {
  const file = path.join(stateFolder(cwd), name);
  makeStateFolder(cwd, path.dirname(name));
  writeFileSync(`${file}.${process.pid}.tmp`, text);
  renameSync(`${file}.${process.pid}.tmp`, file);
}
