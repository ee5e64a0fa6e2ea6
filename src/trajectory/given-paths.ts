// What is typed after a command may be any path of the project, and not only a cassette's.
import { statSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../core/error.js';
import { ifPresent, shown } from '../core/files.js';
import type { StoredTrajectory } from '../store/store.js';
import { TrajectoryFile } from '../store/trajectory-file.js';

const isInside = (place: string, folder: string): boolean => place.startsWith(path.join(folder, path.sep));

/** A name does not tell a file from a cassette, as a test may be called "reads package.json". */
export const isFile = (place: string): boolean => ifPresent(() => statSync(place).isFile(), false);

/** A folder above the cassettes holds other JSON too, so it stands for the cassettes alone. */
export const narrowed = (place: string, dir: string): string => (isInside(dir, place) ? dir : place);

/** Refuses a file such as `package.json`. It would be reported as a damaged recording, with advice to delete it. */
export function refuseStranger({ location, damage }: StoredTrajectory, dir: string): void {
  const ours = isInside(location, dir) ? /\.json$/ : /-[0-9a-f]{12}\.json$/;
  if (damage && !ours.test(location))
    throw new RepriseError('bad_usage', `${shown(location)} is not a file of a cassette.`);
}

/** Reads a file that was named on the command line. */
export function givenFile(location: string, dir: string): StoredTrajectory {
  const file = new TrajectoryFile(location).refresh();
  refuseStranger(file, dir);
  return file;
}
