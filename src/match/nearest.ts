import { at, isItemList, type Json } from '../core/json.js';
import { isGeneration } from '../dialects/choose.js';
import { speakerOf } from '../dialects/content.js';
import type { Fingerprint, Piece } from './fingerprint.js';

/** A request's pieces in two parts: what was said, and all that frames it. */
interface Outline {
  talk: Piece[];
  frame: Piece[];
}

const outlines = new WeakMap<Fingerprint, Outline>();
function outlineOf(print: Fingerprint): Outline {
  let outline = outlines.get(print);
  if (!outline) {
    const { body, dialect, pieces } = print;
    const sizeOf = (value?: Json): number => (isItemList(value) ? value.length : value === undefined ? 0 : 1);
    const first = pieces.length - dialect.fields.messages.reduce((sum, field) => sum + sizeOf(at(body, field)), 0);
    const isTalk = ({ value }: Piece, index: number): boolean => index >= first && speakerOf(value) !== 'system';
    outline = { talk: pieces.filter(isTalk), frame: pieces.filter((piece, index) => !isTalk(piece, index)) };
    outlines.set(print, outline);
  }
  return outline;
}

/** How many messages a request has, apart from system prompts. */
export const talkLength = (print: Fingerprint): number => outlineOf(print).talk.length;

/** Equal for requests with the same system prompts, tools and settings. */
export const frameOf = (print: Fingerprint): string =>
  outlineOf(print)
    .frame.map(({ shape, filling }) => shape + filling)
    .join();

/** How much of each end of a long piece stands for it. */
const SAMPLE = 1000;

const vocabularies = new WeakMap<Piece, Int32Array>();
/** The distinct words of a piece, as sorted hashes. */
function wordsOf(piece: Piece): Int32Array {
  let words = vocabularies.get(piece);
  if (!words) {
    const all = JSON.stringify(piece.value);
    const text = all.length > 2 * SAMPLE ? all.slice(0, SAMPLE) + all.slice(-SAMPLE) : all;
    const hashes = new Set<number>();
    // Chinese and Japanese have no spaces, so there each character counts.
    for (const word of text.toLowerCase().match(/[\w\u00c0-\u1fff]+|[\u2e80-\uffff]/g) ?? []) {
      let hash = 0;
      for (let index = 0; index < word.length; index++) hash = (Math.imul(hash, 131) + word.charCodeAt(index)) | 0;
      hashes.add(hash);
    }
    words = Int32Array.from(hashes).sort();
    vocabularies.set(piece, words);
  }
  return words;
}

const isEqual = (a: Piece, b: Piece): boolean => a === b || (a.shape === b.shape && a.filling === b.filling);

/** From 0 to 1: the share of their words that two pieces have in common. */
function likeness(a: Piece, b: Piece): number {
  if (isEqual(a, b)) return 1;
  const [xs, ys] = [wordsOf(a), wordsOf(b)];
  let shared = 0;
  for (let i = 0, j = 0; i < xs.length && j < ys.length; ) {
    const gap = (xs[i] as number) - (ys[j] as number);
    if (!gap) shared++;
    if (gap <= 0) i++;
    if (gap >= 0) j++;
  }
  return (2 * shared) / (xs.length + ys.length + 1);
}

/** How many pieces have to change for a list to become `wanted`. */
function changesTo(wanted: Piece[]): (own: Piece[]) => number {
  const shapes = new Set(wanted.map(({ shape }) => shape));
  return (own) => {
    let shared = 0;
    for (const { shape } of own) if (shapes.has(shape)) shared++;
    return Math.max(own.length, wanted.length) - Math.min(shared, wanted.length);
  };
}

/** A path without the segments that name a thing. */
const endpointOf = (path: string): string => path.replace(/\/(?:[^/]*[\d_][^/]*|file-[^/]+)/g, '/*');

function isComparable({ request, dialect }: Fingerprint, wanted: Fingerprint): boolean {
  if (request.method !== wanted.request.method || dialect !== wanted.dialect) return false;
  if (isGeneration(dialect)) return true;
  const { route, path } = wanted.request;
  return request.route === route && (request.path === path || endpointOf(request.path) === endpointOf(path));
}

/**
 * The recording that `wanted` most likely was before a change: the one whose conversation runs the same for longest,
 * then the one with the fewest other messages, tools and settings, then the one closest in wording.
 */
export function nearest<T extends { print: Fingerprint }>(
  wanted: Fingerprint,
  candidates: Iterable<T>,
  isSpent: (candidate: T) => boolean,
): T | undefined {
  const goal = outlineOf(wanted);
  const [talkChanges, frameChanges] = [changesTo(goal.talk), changesTo(goal.frame)];
  let ties: T[] = [];
  let longest = 0;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    if (!isComparable(candidate.print, wanted)) continue;
    const { talk, frame } = outlineOf(candidate.print);
    let same = 0;
    while (same < talk.length && (talk[same] as Piece).shape === goal.talk[same]?.shape) same++;
    if (same < longest) continue;
    const ofTalk = talkChanges(talk) + Math.abs(talk.length - goal.talk.length) / 2;
    if (same === longest && ofTalk > least) continue;
    const distance = ofTalk + frameChanges(frame) / (2 * Math.max(frame.length, goal.frame.length) + 1);
    if (same > longest || distance < least) [longest, least, ties] = [same, distance, []];
    if (distance === least) ties.push(candidate);
  }
  if (ties.length < 2) return ties[0];

  let best: T | undefined;
  let most = -1;
  for (const candidate of ties) {
    const { pieces } = candidate.print;
    let score = 0;
    for (let back = 1; back <= Math.min(pieces.length, wanted.pieces.length); back++)
      score += likeness(pieces[pieces.length - back] as Piece, wanted.pieces[wanted.pieces.length - back] as Piece);
    if (score + 0.01 <= most) continue;
    if (!isSpent(candidate)) score += 0.01;
    if (score > most) [best, most] = [candidate, score];
  }
  return best;
}
