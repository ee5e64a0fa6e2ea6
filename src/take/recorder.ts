import { randomBytes } from 'node:crypto';
import { applyEdits, wordOccurrences } from '../core/edit.js';
import type { Recording, Redacted, Reply, Request } from '../core/exchange.js';
import { mapStrings } from '../core/json.js';
import { isGeneration } from '../dialects/choose.js';
import type { Side } from '../match/comparison.js';
import { slotsOf } from '../match/fingerprint.js';
import { foldersInUse } from '../match/folders.js';
import { fileNameOf } from '../match/opening.js';
import { findPaths, normalPath } from '../match/paths.js';
import { renamedIds } from '../match/same-reply.js';
import type { Change } from '../store/change.js';
import { ReplyText } from '../wire/reply-text.js';
import type { Match } from './cursors.js';
import type { Take } from './take.js';

/** A live call that is to be saved. */
export interface Attempt {
  id: string;
  asked: Side;
  file: string;
  /** The recording that it replaces. */
  old?: Match;
  /** True if the old one goes even if the reply is the same. */
  isForced: boolean;
  /** Files whose new ids this request quotes. */
  quotes: Set<string>;
  drafted?: { change: Change; frames: number };
}

const SHORTEST_ID = 6;

/**
 * Saves a take's live replies. A reply that is the same as the one it would replace is held back, so that its file
 * stays untouched; it is written after all as soon as its trajectory changes or another trajectory quotes its ids.
 */
export class Recorder {
  readonly #held = new Map<string, Change[]>();
  readonly #written = new Set<string>();
  /** The ids of replies that were the same, with what they were before. */
  readonly #renamed = new Map<string, { was: string; file: string }>();

  constructor(private readonly take: Take) {}

  /** `outdated` is a match that is being refreshed. With `replaces`, the next recording of this request gives way. */
  begin(asked: Side, replaces: boolean, outdated?: Match): Attempt {
    const { cursors, studio } = this.take;
    const quotes = new Set<string>();
    const asBefore = this.#withOldIds(asked, quotes);
    const old =
      outdated ?? (replaces ? (cursors.find(asked, false) ?? (asBefore && cursors.find(asBefore, false))) : undefined);
    if (old) cursors.use(old);
    const file =
      old?.entry.file ??
      cursors.all(asked)[0]?.entry.file ??
      fileNameOf(asked.print, asked.world, studio.fingerprinter.rules);
    const isForced = !!outdated || !!old?.entry.recording.acceptedAt;
    return { id: randomBytes(4).toString('hex'), asked, file, old, isForced, quotes };
  }

  /** Makes a reply that is complete, but whose stream is still open, safe from a crash. */
  draft(attempt: Attempt, reply: Reply, origin?: string): void {
    attempt.drafted = { change: this.#change(attempt, reply, origin), frames: reply.frames.length };
    this.take.studio.store.draft(attempt.id, attempt.drafted.change);
  }

  abandon(attempt: Attempt): void {
    if (attempt.old) this.take.cursors.giveBack(attempt.old.entry);
    this.take.studio.store.withdraw(attempt.id);
  }

  /** Returns false if the old recording was as good. */
  save(attempt: Attempt, reply: Reply, origin?: string): boolean {
    const { asked, file, old, quotes, drafted } = attempt;
    const change = drafted?.frames === reply.frames.length ? drafted.change : this.#change(attempt, reply, origin);
    for (const { kind, value } of slotsOf(asked.print)) {
      const isId = kind === 'id' || kind === 'bound' || kind === 'named';
      if (isId && this.take.bindings.recordedOf(value) === undefined) this.take.bindings.bind(value, value);
    }
    const mayHold =
      old && !attempt.isForced && !this.#written.has(file) && [...quotes].every((quoted) => quoted === file);
    const before = mayHold && this.take.redactor.reply(this.take.render(old, asked), asked.print.request);
    const renamed = before && renamedIds(before, change.put?.reply as Reply, isGeneration(asked.print.dialect));
    if (renamed) {
      for (const [id, was] of renamed) if (id.length >= SHORTEST_ID) this.#renamed.set(id, { was, file });
      if (!this.#held.get(file)?.push(change)) this.#held.set(file, [change]);
      this.take.studio.store.withdraw(attempt.id);
      return false;
    }
    for (const touched of new Set([...quotes, file])) {
      this.#written.add(touched);
      for (const held of this.#held.get(touched) ?? []) this.#commit(held);
      this.#held.delete(touched);
    }
    this.#commit(change);
    return true;
  }

  #commit(change: Change): void {
    const { id } = change.put as Recording;
    this.take.studio.store.commit(change, id);
    const entry = this.take.index.entriesOf(change.file).findLast(({ recording }) => recording.id === id);
    if (entry) this.take.cursors.use({ entry });
  }

  #change({ id, asked, file, old }: Attempt, reply: Reply, origin?: string): Change {
    const { print, world } = asked;
    const slots = slotsOf(print);
    const aliases = slots.flatMap(({ kind, value }): [string, string][] => {
      const recorded =
        kind === 'id' || kind === 'bound' || kind === 'named' ? this.take.bindings.recordedOf(value) : undefined;
      return recorded === undefined || recorded === value ? [] : [[value, recorded]];
    });
    const said = ReplyText.of(reply, isGeneration(print.dialect)).all();
    const paths = [
      ...slots.flatMap(({ kind, value }) => (kind === 'path' ? [value] : [])),
      ...findPaths(said, print.odd).map(({ start, end }) => normalPath(said.slice(start, end))),
    ];
    const put: Redacted<Recording> = this.take.redactor.recording({
      id,
      world: { ...world, folders: foldersInUse(world.folders, paths) },
      request: print.request,
      reply,
      aliases: Object.fromEntries(aliases),
      origin,
    });
    return { cassette: this.take.index.cassette, file, put, drop: old && [old.entry.recording.id] };
  }

  /** The request as the earlier run sent it, if it quotes ids that are new in this one. */
  #withOldIds(asked: Side, quotes: Set<string>): Side | undefined {
    if (!this.#renamed.size) return undefined;
    const was = (id: string): string => {
      const renamed = this.#renamed.get(id);
      if (renamed) quotes.add(renamed.file);
      return renamed?.was ?? id;
    };
    const inUrl = (url: string): string =>
      [...this.#renamed.keys()].reduce(
        (text, id) =>
          applyEdits(
            text,
            wordOccurrences(text, id).map((span) => ({ ...span, text: was(id) })),
          ),
        url,
      );
    const { request, odd } = asked.print;
    const before: Request = {
      ...request,
      path: inUrl(request.path),
      query: inUrl(request.query),
      body: mapStrings(request.body, was),
    };
    return quotes.size ? { ...asked, print: this.take.studio.fingerprinter.of(before, odd) } : undefined;
  }
}
