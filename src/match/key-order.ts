// Keys may be paths or ids, which sort differently on each run. Such entries go by what stays the same.
import { normalPath } from './paths.js';
import { findSlotsInPath, type Slot, shapeOf } from './slots.js';

/** An entry of an object, spelled with a mark for each slot. */
interface Spelled {
  name: string;
  inKey: Slot[];
  value: string;
}

const order = (a: string, b: string): number => (a === b ? 0 : a < b ? -1 : 1);

function steadyPath({ value }: Slot): string {
  const path = normalPath(value);
  return shapeOf(path, findSlotsInPath(path));
}

/** Ids have no rank, so those with equal values stay as they came. */
export function inKeyOrder<Entry extends Spelled>(entries: Entry[]): Entry[] {
  const paths = entries.map(({ inKey }) => inKey.filter(({ kind }) => kind === 'path').map(steadyPath));
  const folders = new Set<string>();
  for (const path of paths.flat())
    for (let end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1)) folders.add(path.slice(0, end));
  // A path's last name is the same on every machine, unless it is a folder above others, as the project's root is.
  const lastName = (path: string): string => (folders.has(path) ? '' : path.slice(path.lastIndexOf('/')));
  return entries
    .map((entry, index) => {
      const own = paths[index] as string[];
      const times = entry.inKey.flatMap(({ kind, value }) => (kind === 'time' ? value : []));
      return { entry, name: entry.name + times, place: [...own.map(lastName), ...own].join('\0') };
    })
    .sort((a, b) => order(a.name, b.name) || order(a.entry.value, b.entry.value) || order(a.place, b.place))
    .map(({ entry }) => entry);
}
