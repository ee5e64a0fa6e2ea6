import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseTrajectory } from '../cassette/format.js';
import type { Config } from '../config/resolve.js';
import { messageOf, RepriseError } from '../core/error.js';
import { type Thread, threadsOf } from '../evaluate/diff-threads.js';
import { FileStore } from '../store/file-store.js';
import { shown, TrajectoryFile } from '../store/trajectory-file.js';

/** Holds the embeddings that `diff` itself asked for, and is never compared. */
export const OWN_CASSETTE = 'reprise-diff';

interface Source {
  location?: string;
  revision?: string;
  tree?: string;
}

function git(cwd: string, args: string[], input?: string): Buffer {
  const options = { cwd, input, maxBuffer: 2 ** 31, windowsHide: true };
  const { status, stdout, stderr, error } = spawnSync('git', ['--literal-pathspecs', ...args], options);
  if (status === 0) return stdout;
  throw new RepriseError('bad_usage', `git ${args[0]} failed: ${error ? messageOf(error) : String(stderr).trim()}`);
}

/** A path, else a cassette, else `REVISION` or `REVISION:PATH`. */
function sourceOf(given: string, { cwd, dir }: Config): Source {
  if (!given.trim())
    throw new RepriseError('bad_usage', 'An argument is empty. Give a path, a cassette or a revision.');
  const location = [path.resolve(cwd, given), path.resolve(dir, given)].find((each) => existsSync(each));
  if (location) return { location };
  const [, revision = '', inside] = /^([^:]*)(?::(.*))?$/s.exec(given) ?? [];
  try {
    const tree = String(git(cwd, ['rev-parse', '--verify', '--end-of-options', `${revision}^{tree}`])).trim();
    return { revision, tree, location: inside ? path.resolve(cwd, inside) : undefined };
  } catch (error) {
    const what = `"${given}" is not a file, a folder, a cassette in ${shown(dir)} or a git revision`;
    throw new RepriseError('not_found', `${what} (${messageOf(error)}).`);
  }
}

function onDisk(location: string): Thread[] {
  const threadsIn = (file: TrajectoryFile, cassette: string): Thread[] => {
    if (file.damage) throw file.damage;
    return threadsOf(file.recordings, cassette, shown(file.location));
  };
  if (!existsSync(location)) return [];
  if (statSync(location).isFile()) return threadsIn(new TrajectoryFile(location).refresh(), '');
  const store = new FileStore(location, false);
  return ['', ...store.cassettes()]
    .filter((cassette) => cassette !== OWN_CASSETTE)
    .flatMap((cassette) => store.files(cassette).flatMap((file) => threadsIn(store.read(cassette, file), cassette)));
}

function inGit(cwd: string, revision: string, tree: string, location: string): Thread[] {
  const files = String(git(cwd, ['ls-tree', '-r', '-z', tree, '--', path.relative(cwd, location) || '.']))
    .split('\0')
    .flatMap((line) => {
      const [, blob, name] = /^100\d+ blob (\w+)\t(.*\.json)$/s.exec(line) ?? [];
      const parts = name ? path.relative(location, path.resolve(cwd, name)).split(path.sep) : [];
      const cassette = parts.slice(0, -1).join('/');
      const isLeftOut = !name || cassette === OWN_CASSETTE || parts.some((part) => part.startsWith('.'));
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
export function readSides(config: Config, before: string, after: string | undefined): [Thread[], Thread[]] {
  if (config.store && after === undefined)
    throw new RepriseError(
      'bad_usage',
      'diff reads files, not the shared store. Run reprise pull, and name both sides.',
    );
  const old = sourceOf(before, config);
  const now = after === undefined ? { location: old.tree ? old.location : config.dir } : sourceOf(after, config);
  const common = now.location ?? old.location ?? config.dir;
  const [a = [], b = []] = [old, now].map(({ revision, tree, location = common }: Source) =>
    tree ? inGit(config.cwd, revision as string, tree, location) : onDisk(location),
  );
  if (!a.length && !b.length)
    throw new RepriseError('not_found', `Neither ${before} nor ${after ?? shown(common)} has recordings to compare.`);
  return [a, b];
}
