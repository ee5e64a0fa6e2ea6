import { MCP } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { at, isItemList, type Json } from '../core/json.js';
import { isFromModel } from '../core/step.js';
import { isGeneration } from '../dialects/choose.js';
import { speakerOf } from '../dialects/content.js';
import type { Fingerprint, Piece } from '../match/fingerprint.js';
import { likeness, WordIndex } from './wording.js';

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

const isModels = ({ dialect }: Fingerprint, { value }: Piece): boolean => {
  const steps = dialect.steps(value);
  return steps.length > 0 && steps.every(isFromModel);
};

/** True if the conversation of `later` goes on from that of `earlier`. */
export function continues(later: Fingerprint, earlier: Fingerprint): boolean {
  const [long, short] = [outlineOf(later).talk, outlineOf(earlier).talk];
  return long.length > short.length && short.length > 0 && short.every(({ shape }, at) => shape === long[at]?.shape);
}

/** True if two conversations differ, but only in what the model said. */
export function differsOnlyInAnswers(a: Fingerprint, b: Fingerprint): boolean {
  const [one, other] = [outlineOf(a).talk, outlineOf(b).talk];
  if (one.at(-1)?.shape !== other.at(-1)?.shape) return false;
  const shapes = (pieces: Piece[]): string => pieces.map(({ shape }) => shape).join();
  const asked = (print: Fingerprint): string => shapes(outlineOf(print).talk.filter((each) => !isModels(print, each)));
  return shapes(one) !== shapes(other) && asked(a) === asked(b);
}

/** Equal for requests with the same system prompts, tools and settings. */
export const frameOf = (print: Fingerprint): string =>
  outlineOf(print)
    .frame.map(({ shape, filling }) => shape + filling)
    .join();

/** Breaks a tie in favour of a recording that the take has not used. */
const UNUSED_BONUS = 0.01;
/** Comparing each of many misses with each of many recordings would take quadratic time. */
const CROWD = { thoroughSearches: 100, shortlist: 200, rowsPerMessage: 50 };

/** How many pieces have to change for a list to become `wanted`. */
function changesTo(wanted: Piece[]): (own: Piece[]) => number {
  const shapes = new Map<string, { count: number; left: number; of?: Piece[] }>();
  for (const { shape } of wanted) shapes.set(shape, { count: (shapes.get(shape)?.count ?? 0) + 1, left: 0 });
  return (own) => {
    let shared = 0;
    for (const { shape } of own) {
      // Each wanted piece is met once: `logprobs: true` does not also stand for `stream: true`.
      const tally = shapes.get(shape);
      if (tally && tally.of !== own) Object.assign(tally, { left: tally.count, of: own });
      if (tally && tally.left-- > 0) shared++;
    }
    return Math.max(own.length, wanted.length) - shared;
  };
}

/** A path without the segments that name a thing. */
const endpointOf = (path: string): string => path.replace(/\/(?:[^/]*[\d_][^/]*|file-[^/]+)/g, '/*');

/** Only requests of one kind are compared: one dialect's generations, or the calls of one endpoint. */
const kindOf = ({ request, dialect }: Fingerprint): string =>
  `${request.method} ${isGeneration(dialect) ? dialect.name : request.route + (request.method === MCP ? request.path : endpointOf(request.path))}`;

/** The likeness of two lists, piece by piece from their ends. */
function likenessOf(a: Piece[], b: Piece[]): number {
  let sum = 0;
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; i--, j--)
    sum += likeness(a[i] as Piece, b[j] as Piece);
  return sum;
}

/** Works out a number once for each frame: most recordings share theirs. */
function perFrame(work: (frame: Piece[]) => number): (frame: Piece[]) => number {
  const known = new Map<Piece[], number>();
  return (frame) => known.get(frame) ?? (known.set(frame, work(frame)).get(frame) as number);
}

type Row<T> = Outline & { candidate: T };

/** The rows that share the longest start with `wanted`. The last turns come first, and rule out the shorter ones. */
function sameForLongest<T extends Outline>(rows: T[], wanted: Piece[]): T[] {
  let found: T[] = [];
  let longest = 0;
  let before = { talk: wanted, same: wanted.length };
  for (const row of rows.toReversed()) {
    const { talk } = row;
    if (talk.length < longest) continue;
    let same = 0;
    // The turns of a conversation share their pieces, and those are told apart quicker than their shapes.
    while (same < before.same && talk[same] === before.talk[same]) same++;
    while (same < talk.length && (talk[same] as Piece).shape === wanted[same]?.shape) same++;
    before = { talk, same };
    if (same > longest) [longest, found] = [same, []];
    if (same === longest) found.push(row);
  }
  return found.reverse();
}

/** Recordings, arranged so that many misses in a row each find their nearest quickly. */
export class Neighbours<T extends { print: Fingerprint }> {
  /** Each row is under its kind, and under its kind with its first message. */
  readonly #rows = new Map<string, Row<T>[]>();
  readonly #words = new Map<Row<T>[], WordIndex<Row<T>>>();
  #crowdedSearches = 0;

  constructor(private readonly candidates: readonly T[]) {
    const frames = new Map<string, Piece[]>();
    for (const candidate of candidates) {
      const { talk, frame } = outlineOf(candidate.print);
      const [kind, frameKey] = [kindOf(candidate.print), frameOf(candidate.print)];
      if (!frames.has(frameKey)) frames.set(frameKey, frame);
      const row = { candidate, talk, frame: frames.get(frameKey) as Piece[] };
      for (const key of [kind, `${kind}\0${talk[0]?.shape}`]) addTo(this.#rows, key, row);
    }
  }

  areOf(candidates: readonly T[]): boolean {
    if (candidates === this.candidates) return true;
    return candidates.length === this.candidates.length && candidates.every((each, at) => each === this.candidates[at]);
  }

  /**
   * The recording that `wanted` most likely was before a change: the one whose conversation runs the same for longest,
   * then the one with the fewest other messages, tools and settings, then the one closest in wording.
   */
  nearest(wanted: Fingerprint, isSpent: (candidate: T) => boolean): T | undefined {
    const goal = outlineOf(wanted);
    const ties = this.#closest(kindOf(wanted), goal);
    if (ties.length < 2) return ties[0]?.candidate;
    const frameLikeness = perFrame((frame) => likenessOf(frame, goal.frame));
    let best: T | undefined;
    let most = -1;
    for (const { candidate, talk, frame } of ties) {
      let score = likenessOf(talk, goal.talk) + frameLikeness(frame);
      if (score + UNUSED_BONUS <= most) continue;
      if (!isSpent(candidate)) score += UNUSED_BONUS;
      if (score > most) [best, most] = [candidate, score];
    }
    return best;
  }

  #rowsFor(kind: string, goal: Outline): Row<T>[] {
    const rows = this.#rows.get(`${kind}\0${goal.talk[0]?.shape}`) ?? this.#rows.get(kind) ?? [];
    const isCrowded = rows.length > CROWD.shortlist + CROWD.rowsPerMessage * goal.talk.length;
    if (!isCrowded || ++this.#crowdedSearches <= CROWD.thoroughSearches) return rows;
    // Each earlier turn of a conversation ends in one of the request's messages.
    const words =
      this.#words.get(rows) ?? new WordIndex(rows, ({ talk, frame }) => (talk.length ? talk.slice(-1) : frame));
    this.#words.set(rows, words);
    return words.shortlist(goal.talk.length ? goal.talk : goal.frame, CROWD.shortlist);
  }

  #closest(kind: string, goal: Outline): Row<T>[] {
    const [talkChanges, frameChanges] = [changesTo(goal.talk), changesTo(goal.frame)];
    // Below a half, so that no change of tools or settings outweighs one of a message.
    const ofFrame = perFrame((frame) => frameChanges(frame) / (2 * Math.max(frame.length, goal.frame.length) + 1));
    let ties: Row<T>[] = [];
    let least = Number.POSITIVE_INFINITY;
    for (const row of sameForLongest(this.#rowsFor(kind, goal), goal.talk)) {
      const gap = Math.abs(row.talk.length - goal.talk.length);
      // Each message more or fewer is a change too.
      if (gap + gap / 2 > least) continue;
      const distance = talkChanges(row.talk) + gap / 2 + ofFrame(row.frame);
      if (distance < least) [least, ties] = [distance, []];
      if (distance === least) ties.push(row);
    }
    return ties;
  }
}
