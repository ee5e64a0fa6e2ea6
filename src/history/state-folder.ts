import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Where Reprise keeps what is not meant for git. */
export const stateFolder = (cwd: string): string => path.join(cwd, '.reprise');

/** Writes a file under `.reprise/` in one step, so that no reader sees half of it. */
export function writeState(cwd: string, name: string, text: string): void {
  const file = path.join(stateFolder(cwd), name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(path.join(stateFolder(cwd), '.gitignore'), '*\n');
  writeFileSync(`${file}.${process.pid}.tmp`, text);
  renameSync(`${file}.${process.pid}.tmp`, file);
}
