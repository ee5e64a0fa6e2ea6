import { MCP } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { at, isItemList, type Json } from '../core/json.js';
import { isFromModel } from '../core/step.js';
import { isGeneration } from '../dialects/choose.js';
import { speakerOf } from '../dialects/content.js';
import type { Fingerprint, Piece } from '../match/fingerprint.js';
import { likeness, WordIndex } from './wording.js';

/** A request's pieces in two parts: its messages, and its setup (system prompts, tools and settings). */
interface Outline {
  messages: Piece[];
  setup: Piece[];
}

const outlines = new WeakMap<Fingerprint, Outline>();
function outlineOf(print: Fingerprint): Outline {
  let outline = outlines.get(print);
  if (!outline) {
    const { body, dialect, pieces } = print;
    const sizeOf = (value?: Json): number => (isItemList(value) ? value.length : value === undefined ? 0 : 1);
    const first = pieces.length - dialect.fields.messages.reduce((sum, field) => sum + sizeOf(at(body, field)), 0);
    const isMessage = ({ value }: Piece, index: number): boolean => index >= first && speakerOf(value) !== 'system';
    outline = { messages: pieces.filter(isMessage), setup: pieces.filter((piece, index) => !isMessage(piece, index)) };
    outlines.set(print, outline);
  }
  return outline;
}

/** How many messages a request has, apart from system prompts. */
export const messageCount = (print: Fingerprint): number => outlineOf(print).messages.length;

const isFromModelOnly = ({ dialect }: Fingerprint, { value }: Piece): boolean => {
  const steps = dialect.steps(value);
  return steps.length > 0 && steps.every(isFromModel);
};

/** True if the conversation of `later` goes on from that of `earlier`. */
export function continues(later: Fingerprint, earlier: Fingerprint): boolean {
  const [long, short] = [outlineOf(later).messages, outlineOf(earlier).messages];
  return long.length > short.length && short.length > 0 && short.every(({ shape }, at) => shape === long[at]?.shape);
}

/** True if two conversations differ, but only in what the model said. */
export function differsOnlyInAnswers(a: Fingerprint, b: Fingerprint): boolean {
  const [one, other] = [outlineOf(a).messages, outlineOf(b).messages];
  if (one.at(-1)?.shape !== other.at(-1)?.shape) return false;
  const shapes = (pieces: Piece[]): string => pieces.map(({ shape }) => shape).join();
  const asked = (print: Fingerprint): string =>
    shapes(outlineOf(print).messages.filter((each) => !isFromModelOnly(print, each)));
  return shapes(one) !== shapes(other) && asked(a) === asked(b);
}

/** Equal for requests with the same system prompts, tools and settings. */
export const setupOf = (print: Fingerprint): string =>
  outlineOf(print)
    .setup.map(({ shape, filling }) => shape + filling)
    .join();

/** Breaks a tie in favour of a recording that the take has not used. */
const UNUSED_BONUS = 0.01;
/** Limits for large cassettes, where comparing every miss with every recording would take quadratic time. */
const SEARCH_LIMITS = { thoroughSearches: 100, shortlist: 200, rowsPerMessage: 50 };

/** How many pieces have to change for a list to become `wanted`. */
function changesTo(wanted: Piece[]): (own: Piece[]) => number {
  const shapes = new Map<string, { count: number; left: number; of?: Piece[] }>();
  for (const { shape } of wanted) shapes.set(shape, { count: (shapes.get(shape)?.count ?? 0) + 1, left: 0 });
  return (own) => {
    let shared = 0;
    for (const { shape } of own) {
      // Each wanted piece is matched once, or the `true` of `logprobs: true` would also count for `stream: true`.
      const tally = shapes.get(shape);
      if (tally && tally.of !== own) Object.assign(tally, { left: tally.count, of: own });
      if (tally && tally.left-- > 0) shared++;
    }
    return Math.max(own.length, wanted.length) - shared;
  };
}

/** A path with each id replaced, as in `/v1/files/*`. */
const endpointOf = (path: string): string => path.replace(/\/(?:[^/]*[\d_][^/]*|file-[^/]+)/g, '/*');

/** Only requests of one kind are compared: one dialect's generations, or the calls of one endpoint. */
export const kindOf = ({ request, dialect }: Fingerprint): string =>
  `${request.method} ${isGeneration(dialect) ? dialect.name : request.route + (request.method === MCP ? request.path : endpointOf(request.path))}`;

/** What decides the form of a reply. A recorded answer in another form is of no use to the client. */
export function replyForm({ request, body, dialect }: Fingerprint): string {
  const url = isGeneration(dialect) ? /stream/i.test(request.path) : request.path;
  const isStream = dialect.isStream?.(request) ?? at(body, 'stream');
  return JSON.stringify([request.route, request.form, url, /\balt=sse/.test(request.query), isStream]);
}

/** The likeness of two lists, piece by piece from their ends. */
function likenessOf(a: Piece[], b: Piece[]): number {
  let sum = 0;
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; i--, j--)
    sum += likeness(a[i] as Piece, b[j] as Piece);
  return sum;
}

/** Caches a number for each setup, as most recordings share theirs. */
function perSetup(work: (setup: Piece[]) => number): (setup: Piece[]) => number {
  const known = new Map<Piece[], number>();
  return (setup) => known.get(setup) ?? (known.set(setup, work(setup)).get(setup) as number);
}

type Row<T> = Outline & { candidate: T };

/**
 * The rows that share the longest start with `wanted`. It goes from the last turn back, so that shorter rows are
 * skipped.
 */
function sameForLongest<T extends Outline>(rows: T[], wanted: Piece[]): T[] {
  let found: T[] = [];
  let longest = 0;
  let before = { messages: wanted, same: wanted.length };
  for (const row of rows.toReversed()) {
    const { messages } = row;
    if (messages.length < longest) continue;
    let same = 0;
    // The turns of a conversation share piece objects, and comparing those by identity is faster than by shape.
    while (same < before.same && messages[same] === before.messages[same]) same++;
    while (same < messages.length && (messages[same] as Piece).shape === wanted[same]?.shape) same++;
    before = { messages, same };
    if (same > longest) [longest, found] = [same, []];
    if (same === longest) found.push(row);
  }
  return found.reverse();
}

/** An index of recordings in which a miss finds its nearest one quickly. */
export class Neighbours<T extends { print: Fingerprint }> {
  /** Each row is under two keys: its kind, and its kind with its first message. */
  readonly #rows = new Map<string, Row<T>[]>();
  readonly #words = new Map<Row<T>[], WordIndex<Row<T>>>();
  #crowdedSearches = 0;

  constructor(private readonly candidates: readonly T[]) {
    const setups = new Map<string, Piece[]>();
    for (const candidate of candidates) {
      const { messages, setup } = outlineOf(candidate.print);
      const [kind, setupKey] = [kindOf(candidate.print), setupOf(candidate.print)];
      if (!setups.has(setupKey)) setups.set(setupKey, setup);
      const row = { candidate, messages, setup: setups.get(setupKey) as Piece[] };
      for (const key of [kind, `${kind}\0${messages[0]?.shape}`]) addTo(this.#rows, key, row);
    }
  }

  areOf(candidates: readonly T[]): boolean {
    if (candidates === this.candidates) return true;
    return candidates.length === this.candidates.length && candidates.every((each, at) => each === this.candidates[at]);
  }

  /**
   * The recording that `wanted` most likely was before a change: the one that shares the most leading messages, then
   * the one with the fewest differing messages, tools and settings, then the one closest in wording.
   */
  nearest(wanted: Fingerprint, isSpent: (candidate: T) => boolean): T | undefined {
    const goal = outlineOf(wanted);
    const ties = this.#closest(kindOf(wanted), goal);
    if (ties.length < 2) return ties[0]?.candidate;
    const setupLikeness = perSetup((setup) => likenessOf(setup, goal.setup));
    let best: T | undefined;
    let most = -1;
    for (const { candidate, messages, setup } of ties) {
      let score = likenessOf(messages, goal.messages) + setupLikeness(setup);
      if (score + UNUSED_BONUS <= most) continue;
      if (!isSpent(candidate)) score += UNUSED_BONUS;
      if (score > most) [best, most] = [candidate, score];
    }
    return best;
  }

  #rowsFor(kind: string, goal: Outline): Row<T>[] {
    const rows = this.#rows.get(`${kind}\0${goal.messages[0]?.shape}`) ?? this.#rows.get(kind) ?? [];
    const isCrowded = rows.length > SEARCH_LIMITS.shortlist + SEARCH_LIMITS.rowsPerMessage * goal.messages.length;
    if (!isCrowded || ++this.#crowdedSearches <= SEARCH_LIMITS.thoroughSearches) return rows;
    // Index only each recording's last message: in an earlier turn of this conversation, that is one of the request's.
    const words =
      this.#words.get(rows) ??
      new WordIndex(rows, ({ messages, setup }) => (messages.length ? messages.slice(-1) : setup));
    this.#words.set(rows, words);
    return words.shortlist(goal.messages.length ? goal.messages : goal.setup, SEARCH_LIMITS.shortlist);
  }

  #closest(kind: string, goal: Outline): Row<T>[] {
    const [messageChanges, setupChanges] = [changesTo(goal.messages), changesTo(goal.setup)];
    // Below a half, so that no change of tools or settings outweighs one of a message.
    const ofSetup = perSetup((setup) => setupChanges(setup) / (2 * Math.max(setup.length, goal.setup.length) + 1));
    let ties: Row<T>[] = [];
    let least = Number.POSITIVE_INFINITY;
    for (const row of sameForLongest(this.#rowsFor(kind, goal), goal.messages)) {
      const gap = Math.abs(row.messages.length - goal.messages.length);
      // Each message more or fewer is a change too.
      if (gap + gap / 2 > least) continue;
      const distance = messageChanges(row.messages) + gap / 2 + ofSetup(row.setup);
      if (distance < least) [least, ties] = [distance, []];
      if (distance === least) ties.push(row);
    }
    return ties;
  }
}
