import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { messageOf, RepriseError } from '../../../core/error.js';
import { pathFrom, shown } from '../../../core/files.js';
import { parseTrajectory } from '../../../store/cassette/format.js';
import { NOISE_FILE, possibleFolders } from '../../../store/cassette/name.js';
import { FileStore } from '../../../store/file-store.js';
import type { Store, StoredTrajectory } from '../../../store/store.js';
import { givenFile, isFile, narrowed, refuseStranger } from '../../../trajectory/given-paths.js';
import { type Thread, threadsOf } from './diff-threads.js';

/** Holds the embeddings that `diff` itself asked for, and is never compared. */
export const OWN_CASSETTE = 'reprise-diff';

/** The working folder, and that of the cassettes. */
interface DiffFolders {
  cwd: string;
  dir: string;
}

interface DiffSource {
  location?: string;
  revision?: string;
  tree?: string;
  /** It is read from the shared store, where `location` would be if it were pulled. */
  isStored?: boolean;
}

function git(cwd: string, args: string[], input?: string): Buffer {
  const options = { cwd, input, maxBuffer: 2 ** 31, windowsHide: true };
  const { status, stdout, stderr, error } = spawnSync('git', ['--literal-pathspecs', ...args], options);
  if (status === 0) return stdout;
  throw new RepriseError('bad_usage', `git ${args[0]} failed: ${error ? messageOf(error) : String(stderr).trim()}`);
}

const isBelow = (cassette: string, folder: string): boolean => !folder || `${cassette}/`.startsWith(`${folder}/`);

/** The folder of the cassette that has this name, or has others below it. */
function cassetteIn(store: Store, given: string): string | undefined {
  try {
    const folders = possibleFolders(given.replace(/\/$/, ''));
    return folders.find((folder) => store.cassettes().some((cassette) => isBelow(cassette, folder)));
  } catch (error) {
    if (error instanceof RepriseError && error.code === 'bad_request') return undefined;
    throw error;
  }
}

/** A cassette, else a path, else `REVISION` or `REVISION:PATH`. */
function sourceOf(given: string, { cwd, dir }: DiffFolders, store: Store): DiffSource {
  if (!given.trim())
    throw new RepriseError('bad_usage', 'An argument is empty. Give a path, a cassette or a revision.');
  const folder = given === 'HEAD' ? undefined : cassetteIn(store, given);
  if (folder) return { location: path.join(dir, folder), isStored: store.isShared };
  const location = (store.isShared ? [cwd] : [cwd, dir]).map((from) => path.resolve(from, given)).find(existsSync);
  if (location) return { location: narrowed(location, dir) };
  const [, revision = '', inside] = /^([^:]*)(?::(.*))?$/s.exec(given) ?? [];
  try {
    const tree = String(git(cwd, ['rev-parse', '--verify', '--end-of-options', `${revision}^{tree}`])).trim();
    return { revision, tree, location: inside ? path.resolve(cwd, inside) : undefined };
  } catch (error) {
    const what =
      given === 'HEAD'
        ? 'There is no commit to compare with. Commit the cassettes first, or name two sides'
        : `"${given}" is not a file, a folder, a cassette in ${shown(store.dir)} or a git revision`;
    // This is all that git says of a revision that it does not know.
    const why = messageOf(error).endsWith('Needed a single revision') ? '' : ` (${messageOf(error)})`;
    throw new RepriseError('not_found', `${what}${why}.`);
  }
}

function threadsIn(file: StoredTrajectory, cassette: string): Thread[] {
  if (file.damage) throw file.damage;
  return threadsOf(file.recordings, cassette, shown(file.location));
}

/** Cassettes are named from `folder` on, so that those of two folders can be paired. */
export const inStore = (store: Store, cassettes: string[], folder = ''): Thread[] =>
  cassettes
    .filter((cassette) => cassette !== OWN_CASSETTE && isBelow(cassette, folder))
    .flatMap((cassette) =>
      store
        .files(cassette)
        .flatMap((file) => threadsIn(store.read(cassette, file), cassette.slice(folder.length).replace(/^\//, ''))),
    );

function onDisk(location: string, dir: string): Thread[] {
  if (!existsSync(location)) return [];
  if (isFile(location)) return threadsIn(givenFile(location, dir), '');
  const store = new FileStore(location, false);
  const cassettes = ['', ...store.cassettes()];
  for (const cassette of cassettes)
    for (const file of store.files(cassette)) refuseStranger(store.read(cassette, file), dir);
  return inStore(store, cassettes);
}

function inGit(cwd: string, revision: string, tree: string, location: string): Thread[] {
  const files = String(git(cwd, ['ls-tree', '-r', '-z', tree, '--', path.relative(cwd, location) || '.']))
    .split('\0')
    .flatMap((line) => {
      const [, blob, name] = /^100\d+ blob (\w+)\t(.*\.json)$/s.exec(line) ?? [];
      const parts = name ? path.relative(location, path.resolve(cwd, name)).split(path.sep) : [];
      const cassette = parts.slice(0, -1).join('/');
      const isLeftOut =
        !name || parts.at(-1) === NOISE_FILE || cassette === OWN_CASSETTE || parts.some((part) => part.startsWith('.'));
      return isLeftOut ? [] : [{ blob, cassette, name: `${revision}:${name}` }];
    });
  const batch = git(cwd, ['cat-file', '--batch'], files.map(({ blob }) => `${blob}\n`).join(''));
  let at = 0;
  return files.flatMap(({ cassette, name }) => {
    const start = batch.indexOf('\n', at) + 1;
    const size = Number(batch.toString('latin1', at, start).split(' ')[2]);
    at = start + size + 1;
    try {
      return threadsOf(parseTrajectory(batch.subarray(start, start + size)), cassette, name);
    } catch (error) {
      throw new RepriseError('cassette_damaged', `${name} cannot be read: ${messageOf(error)}.`);
    }
  });
}

/** A revision with no path of its own takes the other side's, or else the cassette folder. */
export function sidesIn(
  store: Store,
  config: DiffFolders,
  before: string,
  after: string | undefined,
): [Thread[], Thread[]] {
  const folderOf = (location: string): string => pathFrom(config.dir, location);
  const old = sourceOf(before, config, store);
  const isOutside = (location: string): boolean =>
    /^\.\.(?:\/|$)/.test(folderOf(location)) || path.isAbsolute(folderOf(location));
  // When only one cassette is named, it is compared with its own past, not with the whole folder.
  const isPart = !old.tree && !!old.isStored === store.isShared && !isOutside(old.location as string);
  if (after === undefined && isPart) return sidesIn(store, config, 'HEAD', before);
  const own = (old.tree && old.location) || config.dir;
  const isStored = store.isShared && !isOutside(own) && !own.endsWith('.json');
  const now = after === undefined ? { location: own, isStored } : sourceOf(after, config, store);
  const common = now.location ?? old.location ?? config.dir;
  const [a = [], b = []] = [old, now].map(({ revision, tree, isStored, location = common }: DiffSource) => {
    if (tree) return inGit(config.cwd, revision as string, tree, location);
    return isStored ? inStore(store, store.cassettes(), folderOf(location)) : onDisk(location, config.dir);
  });
  if (!a.length && !b.length)
    throw new RepriseError(
      'not_found',
      `Neither ${before} nor ${after ?? shown(isStored ? store.dir : common)} has recordings to compare.`,
    );
  return [a, b];
}
