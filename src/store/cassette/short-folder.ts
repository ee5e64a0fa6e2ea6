import { shortHash } from '../../core/digest.js';

/**
 * Git for Windows takes paths of up to 259 characters. With "/" and a file's name of 58, this leaves 80 for the checkout
 * and the cassette folder.
 */
export const LONGEST_FOLDER = 120;
/** A folder's name is never cut to less, so that some words are left beside the hash. */
const SHORTEST_CUT = 20;
/** The lengths tell the hashes apart: of one name that was cut, and of several that were merged into one. */
const DIGITS = { cut: 10, merged: 12 };
const CUT_HASH = new RegExp(`-([0-9a-f]{${DIGITS.cut}})$`);
const MERGED_HASH = new RegExp(`-[0-9a-f]{${DIGITS.merged}}$`);

export const withoutHash = (segment: string): string => segment.replace(/-[0-9a-f]{6,12}$/, '');

/** The same for a folder's name whole and cut, wherever it was cut. */
export const segmentKey = (segment: string): string => CUT_HASH.exec(segment)?.[1] ?? shortHash(segment, DIGITS.cut);

/** True if the folder's name stands for several parts of a cassette's name. */
export const isMerged = (segment: string): boolean => MERGED_HASH.test(segment);

function withHash(segment: string, hash: string, room: number): string {
  const start = withoutHash(segment).slice(0, room - hash.length - 1);
  // The cut may fall inside a surrogate pair.
  return `${start.replace(/[\ud800-\udbff]$/, '').replace(/[.-]+$/, '') || 'x'}-${hash}`;
}

const cut = (segment: string, room: number): string =>
  segment.length <= room ? segment : withHash(segment, shortHash(segment, DIGITS.cut), room);

/**
 * Gives each parent folder a third of the room that is left, for as many as fit. That depends only on the folders above
 * it, so the shortened cassettes of one suite stay together.
 */
function cutParents(parents: string[]): { kept: string[]; room: number } {
  const kept: string[] = [];
  let room = LONGEST_FOLDER;
  for (const parent of parents) {
    const name = cut(parent, Math.max(SHORTEST_CUT, Math.floor(room / 3)));
    if (room - name.length - 1 < SHORTEST_CUT) break;
    kept.push(name);
    room -= name.length + 1;
  }
  return { kept, room };
}

/** Joins folder names into a path of at most `LONGEST_FOLDER` characters. One that fits is left as it is. */
export function shortFolder(segments: string[]): string {
  const whole = segments.join('/');
  if (whole.length <= LONGEST_FOLDER) return whole;
  const { kept, room } = cutParents(segments.slice(0, -1));
  const [rest, last] = [segments.slice(kept.length), segments.at(-1) as string];
  const name = rest.length > 1 ? withHash(last, shortHash(rest.join('/'), DIGITS.merged), room) : cut(last, room);
  return [...kept, name].join('/');
}

/** The folder that holds the shortened paths below `segments`. Undefined if they are too deep to have one. */
export function shortParent(segments: string[]): string | undefined {
  const { kept } = cutParents(segments);
  return kept.length === segments.length ? kept.join('/') : undefined;
}
