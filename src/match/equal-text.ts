import { findTimes } from './clock.js';
import type { Pairing } from './pairing.js';
import { movedFolders } from './shown.js';
import { findUuids } from './slots.js';

/** The texts of a message or tool that equal the recording's, and so were not scanned. */
export class EqualText {
  readonly #texts: string[] = [];
  /** A conversation brings the same texts and the same searches on every turn. */
  #found?: Map<string, boolean>;
  #hasTime?: boolean;

  add(text: string): void {
    this.#texts.push(text);
  }

  includes(sign: string): boolean {
    this.#found ??= new Map();
    let isFound = this.#found.get(sign);
    if (isFound === undefined) {
      isFound = this.#texts.some((text) => text.includes(sign));
      this.#found.set(sign, isFound);
    }
    return isFound;
  }

  get hasTime(): boolean {
    this.#hasTime ??= findTimes(this.#texts.join('\n')).length > 0;
    return this.#hasTime;
  }
}

/** Past this many, one scan of the whole request is quicker than a search for each. */
const MOST_SEARCHED = 24;

/** Text that every spelling of a folder holds. JSON may escape its slashes, and a URL its spaces. */
const signsOf = (folder: string): string[] =>
  /^[\w./-]+$/.test(folder) ? [folder, folder.replaceAll('/', '\\/')] : [/\w*(?=\W*$)/.exec(folder)?.[0] ?? ''];

const changed = (pairs: Iterable<[string, string]>): [string, string][] =>
  [...pairs].filter(([recorded, present]) => recorded !== present);

/**
 * Whether equal text could bear on how the rest has been paired. Values pair one to one, so one that
 * has changed in one place cannot stand unchanged in another.
 */
export function bearsOn(equal: readonly EqualText[], pairing: Pairing): boolean {
  const moved = movedFolders(pairing.recorded.world.folders, pairing.present.world.folders);
  const signs = new Set([
    // Text with a UUID is always scanned.
    ...changed(pairing.values).flatMap((pair) =>
      pair.filter((value) => value.length !== 36 || !findUuids(value).length),
    ),
    ...changed([...moved, ...pairing.folders]).flatMap(([folder]) => signsOf(folder)),
  ]);
  if (signs.size > MOST_SEARCHED) return true;
  for (const sign of signs) if (equal.some((each) => each.includes(sign))) return true;
  return pairing.hasMovedTime && equal.some((each) => each.hasTime);
}
