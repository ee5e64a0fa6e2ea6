import { applyEdits, disjoint, endsWord, type Span, startsWord } from '../core/edit.js';
import type { Request } from '../core/exchange.js';
import { mapStrings } from '../core/json.js';

/** A shorter id cannot be told from a word. */
export const SHORTEST_ID = 6;
/** How long a closed take's ids are known after they were last quoted, so that a long `serve` does not keep them all. */
const KEPT_MS = 3_600_000;
const PRUNE_EVERY_MS = 60_000;
const WORD = new RegExp(`[\\w-]{${SHORTEST_ID},}`, 'g');

/**
 * The replies of one trajectory that came out as before, and are held back so that its file stays untouched.
 * Trajectories that quote each other's ids are tied: either all keep their old ids, or all get the new ones.
 */
export class HeldReplies {
  isReleased = false;
  /** When its take closed, or its ids were last quoted after that. */
  idleSince?: number;
  readonly #commits: (() => void)[] = [];
  readonly #tied = new Set<HeldReplies>();

  add(commit: () => void): void {
    if (this.isReleased) commit();
    else this.#commits.push(commit);
  }

  tie(other: HeldReplies): void {
    this.#tied.add(other);
    other.#tied.add(this);
    if (this.isReleased) other.release();
    if (other.isReleased) this.release();
  }

  release(): void {
    const reached = new Set<HeldReplies>([this]);
    for (const hold of reached) {
      if (hold.isReleased) continue;
      hold.isReleased = true;
      for (const commit of hold.#commits.splice(0)) commit();
      for (const other of hold.#tied) reached.add(other);
    }
  }
}

/** The ids of a run's replies that came out as before, each with what it was. One cassette may quote another's. */
export class RenamedIds {
  readonly #ids = new Map<string, { was: string; hold: HeldReplies }>();
  readonly #lengths = new Set<number>();
  #prunedAt = Date.now();

  note(renamed: Map<string, string>, hold: HeldReplies): void {
    for (const [id, was] of renamed) {
      if (id.length < SHORTEST_ID || this.#ids.has(id)) continue;
      this.#ids.set(id, { was, hold });
      this.#lengths.add(id.length);
    }
  }

  /** Forgets the ids that have long been idle, and with them the replies that were held back. */
  prune(): void {
    const now = Date.now();
    if (now - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = now;
    for (const [id, { hold }] of this.#ids) if (now - (hold.idleSince ?? now) > KEPT_MS) this.#ids.delete(id);
  }

  /** The request as the earlier run sent it, and whose ids it quotes; undefined if it quotes none. */
  undo(request: Request): { request: Request; quotes: Set<HeldReplies> } | undefined {
    if (!this.#ids.size) return undefined;
    const quotes = new Set<HeldReplies>();
    const was = (id: string): string => {
      const renamed = this.#ids.get(id);
      if (renamed) quotes.add(renamed.hold);
      return renamed?.was ?? id;
    };
    const inUrl = (url: string): string => {
      const edits = this.#spansIn(url).map(({ start, end }) => ({ start, end, text: was(url.slice(start, end)) }));
      return applyEdits(url, edits);
    };
    const body = mapStrings(request.body, (text) => (this.#ids.has(text) ? was(text) : text.replace(WORD, was)));
    const before = { ...request, path: inUrl(request.path), query: inUrl(request.query), body };
    for (const hold of quotes) hold.idleSince &&= Date.now();
    return quotes.size ? { request: before, quotes } : undefined;
  }

  /** An id may hold any character, so each stretch from a word's start to a word's end is looked up. */
  #spansIn(url: string): Span[] {
    const spans: Span[] = [];
    for (let start = 0; start < url.length; start++) {
      if (!startsWord(url, start)) continue;
      for (const length of this.#lengths) {
        const end = start + length;
        if (end <= url.length && endsWord(url, end) && this.#ids.has(url.slice(start, end))) spans.push({ start, end });
      }
    }
    return disjoint(spans);
  }
}
