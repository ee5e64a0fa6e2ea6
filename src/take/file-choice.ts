// Which file a new recording goes to. The turns of a conversation belong in one, where they share what they repeat.

import { at } from '../core/json.js';
import { sharedStart } from '../core/shared-start.js';
import { WeakCache } from '../core/weak-cache.js';
import { modelInHeaders } from '../dialects/apis.js';
import { isGeneration } from '../dialects/choose.js';
import type { Fingerprint, Side } from '../match/fingerprint.js';
import { fileNameOf, messagesOf } from '../match/opening.js';
import { linesOf } from '../store/cassette/lines.js';
import type { Store } from '../store/store.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Entry } from './entry.js';

const RECENT_CONVERSATIONS = 8;
const SHORTEST_SCRATCHPAD = 80;
/** Such as one with a step's number, and the last. */
const MOST_CHANGED_LINES = 2;

const userTexts = new WeakCache<Fingerprint, string>();
const userTextOf = (print: Fingerprint): string =>
  userTexts.get(print, () =>
    messagesOf(print)
      .flatMap((message) => print.dialect.steps(message))
      .flatMap(({ kind, text }) => (kind === 'user' ? text : []))
      .join('\n'),
  );

/** True if the agent keeps a scratchpad in one text, and has added to it. */
function hasGrown(earlier: string, later: string): boolean {
  if (earlier.length < SHORTEST_SCRATCHPAD || later.length <= earlier.length) return false;
  if (later.endsWith(earlier.slice(sharedStart(earlier, later)))) return true;
  const [before, after] = [linesOf(earlier), linesOf(later)];
  const kept = new Set(after);
  const changed = before.filter((line) => !kept.has(line));
  return (
    after.length > before.length && changed.length <= MOST_CHANGED_LINES && changed.join('').length < earlier.length / 2
  );
}

/** True if the agent has dropped its oldest messages, and gone on from the last. */
function hasSlid(earlier: Fingerprint, later: Fingerprint): boolean {
  const last = earlier.pieces.at(-1)?.shape;
  return messagesOf(earlier).length > 1 && later.pieces.slice(0, -1).some(({ shape }) => shape === last);
}

const follows = (later: Fingerprint, earlier: Fingerprint): boolean =>
  later.dialect === earlier.dialect &&
  at(later.body, 'model') === at(earlier.body, 'model') &&
  modelInHeaders(later.request.headers) === modelInHeaders(earlier.request.headers) &&
  later.request.path === earlier.request.path &&
  (hasSlid(earlier, later) || hasGrown(userTextOf(earlier), userTextOf(later)));

const names = new WeakCache<Entry, string>();
const wordsOf = (file: string): string => file.replace(/-[0-9a-f]{12}\.json$/, '');

export class FileChoice {
  /** By the name that a conversation's file would get now: its file, which an earlier release or a person may have named. */
  #files?: Map<string, string>;
  #conflicted: string[] = [];
  /** The latest request of each of the last few files. */
  readonly #recent = new Map<string, Fingerprint>();

  constructor(private readonly take: { index: CassetteIndex; run: { store: Store } }) {}

  /** `known` is the file that has a recording of this very request. */
  of({ print, world }: Side, known?: string): string {
    const file = known ?? this.#forName(fileNameOf(print, world), print);
    if (!isGeneration(print.dialect)) return file;
    this.#recent.delete(file);
    this.#recent.set(file, print);
    if (this.#recent.size > RECENT_CONVERSATIONS) this.#recent.delete(this.#recent.keys().next().value as string);
    return file;
  }

  #forName(name: string, print: Fingerprint): string {
    this.#files ??= this.#existingFiles();
    const file =
      this.#files.get(name) ??
      [...this.#recent].findLast(([, earlier]) => follows(print, earlier))?.[0] ??
      this.#conflicted.find((each) => each === name) ??
      this.#conflicted.find((each) => wordsOf(each) === wordsOf(name)) ??
      name;
    this.#conflicted = this.#conflicted.filter((each) => each !== file);
    this.#files.set(name, file);
    return file;
  }

  #existingFiles(): Map<string, string> {
    const { index, run } = this.take;
    const files = new Map<string, string>();
    let last: string | undefined;
    for (const entry of index.entries()) {
      if (entry.file === last) continue;
      last = entry.file;
      const name = names.get(entry, () => fileNameOf(entry.print, entry.world));
      if (name === entry.file || !files.has(name)) files.set(name, entry.file);
    }
    this.#conflicted = run.store.conflicts?.(index.cassette) ?? [];
    return files;
  }
}
