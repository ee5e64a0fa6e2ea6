import { shortHash } from '../../core/digest.js';
import { RepriseError } from '../../core/error.js';
import { slug } from '../../core/text.js';

const WINDOWS_RESERVED = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/;
const LONGEST_SEGMENT = 80;
export const MOST_SEGMENTS = 16;

function safeSegment(segment: string): string {
  const plain = segment.toLowerCase().normalize('NFC').replace(/\s+/g, '-');
  const safe = plain.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^\.+|\.+$/g, '');
  const fits = Buffer.byteLength(safe) <= LONGEST_SEGMENT * 2 && safe.length <= LONGEST_SEGMENT;
  if (safe === plain && fits && !WINDOWS_RESERVED.test(safe)) return safe;
  // Characters were dropped, so add a hash of the name to keep two names from sharing a folder.
  const stem = [...safe.replace(/[.-]+/g, '-')].slice(0, 36).join('').replace(/^-|-$/g, '');
  return `${stem || 'x'}-${shortHash(plain, 6)}`;
}

const segmentsOf = (name: string): string[] => name.split('/').map((segment) => segment.trim());

export function isCassetteName(name: string): boolean {
  const segments = segmentsOf(name);
  return segments.length <= MOST_SEGMENTS && !segments.some((segment) => /^\.{0,2}$/.test(segment));
}

/** The folder of a cassette, relative to `--dir`. It is the same on Linux, macOS and Windows, and cannot lead out. */
export function cassetteFolder(name: string): string {
  if (!isCassetteName(name)) {
    const rule = `Use up to ${MOST_SEGMENTS} words separated by "/", none of them empty, "." or "..".`;
    throw new RepriseError('bad_request', `${JSON.stringify(name)} cannot name a cassette. ${rule}`);
  }
  return segmentsOf(name).map(safeSegment).join('/');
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
