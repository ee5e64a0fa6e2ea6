import { shortHash } from '../../core/digest.js';
import { RepriseError } from '../../core/error.js';
import { slug } from '../../core/text.js';
import { shortFolder, shortParent } from './short-folder.js';

const WINDOWS_RESERVED = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/;
const LONGEST_SEGMENT = 80;
export const MOST_SEGMENTS = 16;

/** The pytest plugin ends some names with a checksum, as in `test_city[paris]-1a2b3c4d`. */
const CHECKSUM = /-[0-9a-f]{8}$/;
/** An old folder's name that may have a checksum before its hash: all of it, or what the cut at 36 characters left. */
const TWO_HASHES = /(?:^|-)[0-9a-f]{8}-[0-9a-f]{6}$|^(?=.{42}).*-[0-9a-f]{1,7}-[0-9a-f]{6}$/u;

function safeSegment(segment: string, keepsChecksum = false): string {
  const plain = segment.toLowerCase().normalize('NFC').replace(/\s+/g, '-');
  const safe = plain.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^\.+|\.+$/g, '');
  const fits = Buffer.byteLength(safe) <= LONGEST_SEGMENT * 2 && safe.length <= LONGEST_SEGMENT;
  if (safe === plain && fits && !WINDOWS_RESERVED.test(safe)) return safe;
  // Characters were dropped, so add a hash of the name to keep two names from sharing a folder.
  const words = keepsChecksum ? safe : safe.replace(CHECKSUM, '');
  const stem = [...words.replace(/[.-]+/g, '-')].slice(0, 36).join('').replace(/^-|-$/g, '');
  return `${stem || 'x'}-${shortHash(plain, 6)}`;
}

/** A title becomes one folder name, so "/" is replaced by the division slash, U+2215. */
export const titleSegment = (title: string): string =>
  /^\.{0,2}$/.test(title.trim()) ? `"${title}"` : title.replaceAll('/', '∕');

const segmentsOf = (name: string): string[] => name.split('/').map((segment) => segment.trim());

export function isCassetteName(name: string): boolean {
  const segments = segmentsOf(name);
  return segments.length <= MOST_SEGMENTS && !segments.some((segment) => /^\.{0,2}$/.test(segment));
}

function checkedSegments(name: string): string[] {
  if (!isCassetteName(name)) {
    const rule = `Use up to ${MOST_SEGMENTS} words separated by "/", none of them empty, "." or "..".`;
    throw new RepriseError('bad_request', `${JSON.stringify(name)} cannot name a cassette. ${rule}`);
  }
  return segmentsOf(name);
}

/** A name's parts as folder names, before the whole is shortened. */
export const safeSegments = (name: string): string[] => checkedSegments(name).map((segment) => safeSegment(segment));

/** The folder of a cassette, relative to `--dir`. It is the same on Linux, macOS and Windows, and cannot lead out. */
export const cassetteFolder = (name: string): string => shortFolder(safeSegments(name));

/** The folder that earlier releases gave a cassette, of any length. A folder of either rule gives itself. */
export const oldFolder = (name: string): string =>
  checkedSegments(name)
    .map((segment) => safeSegment(segment, true))
    .join('/');

/** The folders in which a cassette may be, the present one first. Most names have only one. */
export const possibleFolders = (name: string): string[] => [...new Set([cassetteFolder(name), oldFolder(name)])];

/** The folders below which the cassettes `NAME/…` may be. */
export const parentFolders = (name: string): string[] => [
  ...new Set([safeSegments(name).join('/'), oldFolder(name), shortParent(safeSegments(name)) ?? []].flat()),
];

/** The folder that holds a cassette, or else the one in which to record it. */
export function findFolder(name: string, isThere: (folder: string) => boolean): string {
  const folders = possibleFolders(name);
  return (folders.length > 1 && folders.find(isThere)) || (folders[0] as string);
}

/**
 * The present folder for one that an earlier release made, which is mostly the same. Undefined if only the cassette's
 * name could tell, or if the folder was named by hand.
 */
export function presentFolder(old: string): string | undefined {
  if (!isCassetteName(old) || oldFolder(old) !== old) return undefined;
  return old.split('/').some((segment) => TWO_HASHES.test(segment)) ? undefined : cassetteFolder(old);
}

/**
 * True if a cassette is named after a test, as fixtures name them. Any other cassette may be shared by several tests.
 */
export function isNamedAfter(cassette: string, title: string): boolean {
  const [name, words] = [slug(cassette), slug(title)];
  return name !== words && name.includes(`-${words}`);
}

/** The one JSON file among the cassettes that holds no recordings. */
export const NOISE_FILE = 'noise.json';
