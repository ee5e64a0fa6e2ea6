import { projectDepth } from './folder-pairs.js';
import { areFreshTwins } from './folders.js';
import type { Pairing } from './pairing.js';
import { type FolderPair, isUnder, normalPath } from './paths.js';
import { findSlotsInPath, findUuids, type Slot, shapeOf } from './slots.js';

const UUID_LENGTH = 36;

/** What may differ below a path's folder: ids that are bound already, any id, or `mkdtemp` names too. */
type Tolerance = 'named' | 'id' | 'temp';

const segmentEnd = (path: string, from: number): number => (path.indexOf('/', from) + 1 || path.length + 1) - 1;

/** True if the two paths name the same file, each in the folders of its own run. */
export function comparePaths(recorded: Slot, present: Slot, pairing: Pairing): boolean {
  const { moved } = present;
  if (moved?.from === recorded && moved.among === pairing.folderPairs) return noteMove(moved.pair, pairing);
  if (recorded.value === present.value) {
    pairing.pinned.add(recorded.value);
    return keepsIds(recorded.value, pairing);
  }
  const [a, b] = [normalPath(recorded.value), normalPath(present.value)];
  const ids = recorded.isNamed ? 'named' : 'id';
  for (const pair of pairing.folderPairs) {
    if (!isUnder(a, pair.recorded) || !isUnder(b, pair.present)) continue;
    const [i, j] = [pair.recorded.length, pair.present.length];
    // A file of the project moves with the project, even if that lies in the home or temp folder.
    const isOuter = pair.kind === 'home' || pair.kind === 'temp';
    if (isOuter && (projectDepth(a, pairing.recorded) > i || projectDepth(b, pairing.present) > j)) continue;
    if (!compareTails(a, i, b, j, pair.kind === 'temp' ? 'temp' : ids, pairing)) continue;
    if (a.slice(i) === b.slice(j) && !findUuids(a.slice(i)).length)
      present.moved = { from: recorded, among: pairing.folderPairs, pair };
    return noteMove(pair, pairing);
  }
  // Outside any folder it may be a route or a pattern, whose spelling is content.
  return a !== b && compareTails(a, 0, b, 0, ids, pairing);
}

function noteMove({ recorded, present }: FolderPair, { folders }: Pairing): true {
  if (!folders.has(recorded)) folders.set(recorded, present);
  return true;
}

/** An id that is unchanged inside a path cannot be another one elsewhere. */
const keepsIds = (path: string, pairing: Pairing): boolean =>
  path.length < UUID_LENGTH ||
  findUuids(path).every(({ start, end }) => pairing.bind(path.slice(start, end), path.slice(start, end), 'take'));

/** Compares `a` from `i` on with `b` from `j` on. */
function compareTails(a: string, i: number, b: string, j: number, tolerance: Tolerance, pairing: Pairing): boolean {
  const x = a.slice(i);
  const y = b.slice(j);
  if (x === y) return keepsIds(x, pairing);
  const [xs, ys] = [findSlotsInPath(x), findSlotsInPath(y)];
  if (shapeOf(x, xs) === shapeOf(y, ys)) {
    return xs.every(({ kind, value, end }, index) => {
      const other = ys[index] as Slot;
      if (kind !== other.kind) return false;
      // No tool of the provider's can read a path on this machine, so a lookup tool does not matter here.
      if (kind === 'id')
        return tolerance === 'named' ? pairing.follow(value, other.value) : pairing.bind(value, other.value, 'take');
      const [first, second] = [a.slice(0, segmentEnd(a, i + end)), b.slice(0, segmentEnd(b, j + other.end))];
      if (kind === 'made-up') return bindFolders(first, second, pairing);
      if (!pairing.compareTimes(value, other.value)) return false;
      // The reply must follow a name with a time in it. It is no id: two may fall in one second on one run only.
      if (value !== other.value) pairing.folders.set(first, second);
      return true;
    });
  }
  if (tolerance !== 'temp' || !x || !y) return false;
  const [m, n] = [segmentEnd(a, i + 1), segmentEnd(b, j + 1)];
  const [first, second] = [a.slice(0, m), b.slice(0, n)];
  const isPaired =
    a.slice(i, m) === b.slice(j, n) ||
    (areFreshTwins(first, second, pairing.recorded.world.folders.fresh) && bindFolders(first, second, pairing));
  return isPaired && compareTails(a, m, b, n, tolerance, pairing);
}

function bindFolders(recorded: string, present: string, pairing: Pairing): boolean {
  if (!pairing.bind(recorded, present, 'request')) return false;
  pairing.folders.set(recorded, present);
  return true;
}
