import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import type { Folders } from '../core/exchange.js';
import { isUnder, isWindowsPath, normalPath } from './paths.js';

function spellings(...folders: string[]): string[] {
  const all = folders
    .flatMap((folder) => [folder, existsSync(folder) ? realpathSync.native(folder) : folder])
    .map((folder) => normalPath(folder).replace(/\/$/, ''))
    // Git Bash writes C:\a as /c/a.
    .flatMap((folder) =>
      isWindowsPath(folder) ? [folder, `/${folder[0]?.toLowerCase()}${folder.slice(2)}`] : [folder],
    );
  return [...new Set(all)].filter(Boolean);
}

export function gitRoot(folder: string): string | undefined {
  if (existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : gitRoot(path.dirname(folder));
}

/** This machine's folders. `root` is the project's folder as the client sees it, if that is not ours. */
export function localFolders(cwd: string, root?: string): Folders {
  const given = root && (/^[A-Za-z]:[\\/]/.test(root) ? root : path.resolve(cwd, root));
  // A shell remembers the way that it came, through symbolic links.
  const logical = process.env.PWD && spellings(process.env.PWD).includes(normalPath(cwd)) ? [process.env.PWD] : [];
  const here = given ? [given] : [cwd, ...logical];
  return {
    cwd: spellings(...here),
    root: spellings(...here.map((folder) => given ?? gitRoot(folder) ?? folder)),
    home: spellings(homedir()),
    temp: spellings(tmpdir(), '/tmp'),
  };
}

const CAMEL_CASE = /^[a-z]{2,}[A-Z][a-z]{2,}$/;
const WORD_LIKE = /^(?:[A-Z]?[a-z]*|[A-Z]+)_?\d*$/;

/** How many characters at the end of a name `mkdtemp` could have made up, in Node, Python, Go or a shell. */
function randomLengths(name: string): number[] {
  const endings = [/[A-Za-z0-9]{6}$/, /[a-z0-9_]{8}$/, /(?<=^tmp\.)[A-Za-z0-9]{8,10}$/, /(?<=[A-Za-z_-])\d{9,10}$/];
  return endings.flatMap((ending) => ending.exec(name)?.[0].length ?? []);
}

export const mayBeFresh = (name: string): boolean => randomLengths(name).length > 0;

/** Whether `mkdtemp` is a better explanation for how a name ends than a person is. */
const looksRandom = (name: string, length: number): boolean =>
  /^tmp\.?$/.test(name.slice(0, -length)) ||
  /\d{9}$/.test(name) ||
  !WORD_LIKE.test(name.slice(-length).replace(/^[a-z]*_(?=[a-z])/, ''));

/** Two draws hardly ever agree as much as `invoiceA1` and `invoiceB1`, or `userData` and `userInfo`, do. */
const areRelated = (a: string, b: string): boolean =>
  /^[a-z]{2}/.test(a) && b.startsWith(a.slice(0, 2))
    ? a.length === 6 || a[2] === b[2]
    : [...a].filter((character, index) => character === b[index]).length * 3 >= a.length * 2;

/** A folder that `mkdtemp` made is open to its owner alone. */
function isPrivateFolder(folder: string): boolean {
  return existsSync(folder) && (statSync(folder).mode & 0o40777) === 0o40700;
}

/** Whether two folders under the temp folder are one `mkdtemp` call's results on two runs. */
export function areFreshTwins(recorded: string, present: string, recordedFresh: readonly string[] = []): boolean {
  const [a, b] = [path.posix.basename(recorded), path.posix.basename(present)];
  const areTwins = (m: number, n: number): boolean => {
    if (a.slice(0, -m) !== b.slice(0, -n)) return false;
    const [wasMade, isMade] = [recordedFresh.includes(recorded), isPrivateFolder(present)];
    if (wasMade && isMade) return true;
    if (CAMEL_CASE.test(a.slice(-m)) && CAMEL_CASE.test(b.slice(-n))) return false;
    return (wasMade || looksRandom(a, m)) && (isMade || looksRandom(b, n)) && !areRelated(a.slice(-m), b.slice(-n));
  };
  return randomLengths(a).some((m) => randomLengths(b).some((n) => areTwins(m, n)));
}

/** Of this machine's folders, those that these paths lie in. No other is worth storing, or anyone's business. */
export function foldersInUse(folders: Folders, paths: readonly string[]): Folders {
  const normal = [...new Set(paths)].map(normalPath);
  const used: Folders = {};
  for (const kind of ['cwd', 'root', 'home', 'temp'] as const) {
    const found = folders[kind]?.filter((folder) => normal.some((each) => isUnder(each, folder)));
    if (found?.length) used[kind] = found;
  }
  const inTemp = (used.temp ?? []).flatMap((temp) =>
    normal.filter((each) => isUnder(each, temp)).map((each) => `${temp}/${each.slice(temp.length + 1).split('/')[0]}`),
  );
  const fresh = [...new Set(inTemp)].filter((folder) => mayBeFresh(folder) && isPrivateFolder(folder));
  return fresh.length ? { ...used, fresh } : used;
}
