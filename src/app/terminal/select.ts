import { existsSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../../core/error.js';
import { pathFrom, shown } from '../../core/files.js';
import { parentFolders, possibleFolders } from '../../store/cassette/name.js';
import type { Store, StoredTrajectory } from '../../store/store.js';
import type { CassetteFilter } from '../open-store.js';

/**
 * A cassette's name, from that name or from its folder's path as a shell completes it. Undefined means all cassettes.
 */
export function cassetteName(dir: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const inside = pathFrom(dir, given);
  const isPath = existsSync(given) && !existsSync(path.join(dir, given)) && !inside.startsWith('..');
  return isPath ? inside || undefined : given.replace(/\/$/, '');
}

export const isUnder = (cassette: string, name: string | undefined): boolean =>
  // A folder that was named by hand may have capitals or spaces.
  name === undefined ||
  [...possibleFolders(name), ...parentFolders(name), name].some((folder) => `${cassette}/`.startsWith(`${folder}/`));

const MOST_NAMED = 8;

/** Which cassettes to fetch for `cassettesUnder`. If none matches, a few others, so that its error can list them. */
export const onlyUnder =
  (name: string | undefined): CassetteFilter =>
  (all) => {
    const found = all.filter((cassette) => isUnder(cassette, name));
    return found.length ? found : all.sort().slice(0, MOST_NAMED + 1);
  };

/** The cassette of that name and those below it; without a name, all. */
export function cassettesUnder(store: Store, name: string | undefined): string[] {
  const all = store.cassettes();
  if (name === undefined) return all;
  const found = all.filter((cassette) => isUnder(cassette, name));
  if (found.length) return found;
  const others = all.length
    ? `There ${all.length > 1 ? 'are' : 'is'}: ${all.slice(0, MOST_NAMED).join(', ')}${all.length > MOST_NAMED ? ', …' : ''}`
    : 'Record one with: reprise run -- COMMAND';
  throw new RepriseError('not_found', `There is no cassette "${name}" in ${shown(store.dir)}. ${others}`);
}

/** The files of `cassettesUnder`, oldest first. */
export function filesUnder(store: Store, name: string | undefined): StoredTrajectory[] {
  const files = cassettesUnder(store, name).flatMap((cassette) =>
    store.files(cassette).map((file) => store.read(cassette, file)),
  );
  return files.sort((a, b) => (a.recordings[0]?.world.now ?? 0) - (b.recordings[0]?.world.now ?? 0));
}
