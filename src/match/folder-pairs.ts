import { LRUCache } from 'lru-cache';
import type { Folders } from '../core/exchange.js';
import { WeakCache } from '../core/weak-cache.js';
import type { Scan, Side } from './fingerprint.js';
import { type FolderKind, type FolderPair, isUnder } from './paths.js';

const KINDS: FolderKind[] = ['cwd', 'root', 'home', 'temp'];

function pairUp(recorded: Side<Scan>, present: Side<Scan>): FolderPair[] {
  const isInProject = ({ print, world }: Side<Scan>, kind: FolderKind): boolean =>
    !!print.learned[kind]?.every((folder) => world.folders.root?.some((root) => isUnder(folder, root)));
  const pairs = KINDS.flatMap((kind) => {
    // Two folders of a project that we know on both sides are told apart by their place in it.
    const useLearned =
      !(isInProject(recorded, kind) && isInProject(present, kind)) || kind === 'home' || kind === 'temp';
    const sources = [
      [recorded.world.folders, present.world.folders],
      ...(useLearned ? [[recorded.print.learned, present.print.learned]] : []),
    ];
    return sources.flatMap(([then, now]) =>
      (then?.[kind] ?? []).flatMap((a) => (now?.[kind] ?? []).map((b) => ({ kind, recorded: a, present: b }))),
    );
  });
  return pairs.sort((a, b) => b.recorded.length - a.recorded.length);
}

const known = new LRUCache<string, FolderPair[]>({ max: 100 });

const spellings = new WeakCache<Folders, string>();
const keyOf = ({ world, print }: Side<Scan>): string =>
  spellings.get(world.folders, JSON.stringify) + JSON.stringify(print.learned);

/** Which recorded folder may stand for which present one, longest first. Equal folders give the very same list. */
export function folderPairs(recorded: Side<Scan>, present: Side<Scan>): FolderPair[] {
  const key = keyOf(recorded) + keyOf(present);
  if (!known.has(key)) known.set(key, pairUp(recorded, present));
  return known.get(key) as FolderPair[];
}

/** The longest project folder that holds the path, as a length. */
export function projectDepth(path: string, { print, world }: Side<Scan>): number {
  const folders = [world.folders, print.learned].flatMap(({ cwd = [], root = [] }) => [...cwd, ...root]);
  return Math.max(0, ...folders.filter((folder) => isUnder(path, folder)).map((folder) => folder.length));
}
