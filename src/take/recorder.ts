import { isDeepStrictEqual } from 'node:util';
import {
  MCP,
  type Mode,
  type Position,
  type Recording,
  type Redacted,
  type Reply,
  targetOf,
} from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { isGeneration } from '../dialects/choose.js';
import { conversationOf } from '../dialects/kept-state.js';
import type { Bindings } from '../match/bindings.js';
import type { Side } from '../match/comparison.js';
import { type Fingerprint, idsOf, pathsOf } from '../match/fingerprint.js';
import { foldersInUse } from '../match/folders.js';
import { findPaths, normalPath } from '../match/paths.js';
import { renamedIds } from '../match/same-reply.js';
import type { Redactor } from '../redact/redactor.js';
import { newRecordingId } from '../store/cassette/recording-id.js';
import type { Change } from '../store/change.js';
import { ReplyText } from '../wire/reply-text.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Allows, Cursors, Match } from './cursors.js';
import type { Entry } from './entry.js';
import { FileChoice } from './file-choice.js';
import { HeldReplies, SHORTEST_ID } from './held-replies.js';
import type { RunContext } from './run-context.js';
import type { Tally } from './tally.js';

/** A live call that is to be saved. */
export interface Attempt {
  id: string;
  asked: Side;
  file: string;
  /** The recording that it replaces. */
  old?: Match;
  /** True if the old one goes even if the reply is the same. */
  isForced: boolean;
  /** The trajectories whose new ids this request quotes. */
  quotes: Iterable<HeldReplies>;
  /** The same request, whose client gave up before it had any of the reply. */
  retryOf?: Attempt;
  /** True if the client left before it had any of the reply. */
  isUnseen?: boolean;
  /** True once a retry has been saved in its place. */
  isSuperseded?: boolean;
  /** True if it will not be saved. */
  isAbandoned?: boolean;
  /** The id of its recording, once that is written or another recording names it. */
  lastingId?: string;
  channel?: Position;
  stream?: Recording['stream'];
  /** True if it overlapped another call. */
  isParallel?: boolean;
  endedAfter?: Recording['endedAfter'];
  /** What an imported or forked exchange brings with it. */
  carried?: Pick<Recording, 'imported' | 'aliases' | 'acceptedAt' | 'told'>;
  drafted?: { change: Change; frames: number };
}

/** What a recorder needs of its take. */
interface RecordingTake {
  cassette: string;
  run: RunContext;
  index: CassetteIndex;
  cursors: Cursors;
  bindings: Bindings;
  redactor: Redactor;
  tally: Tally;
  modeOf(route: string, isMcp: boolean): Mode;
  render(match: Match, asked: Side): Reply;
}

const earlierTries = ({ retryOf }: Attempt): Attempt[] => (retryOf ? [retryOf, ...earlierTries(retryOf)] : []);

/** Saves a take's live replies. One that is the same as before is held back until its trajectory changes. */
export class Recorder {
  /** True once a new or changed recording has been saved. */
  hasWritten = false;
  /** The ids of the recordings that were saved here. One may be saved several times. */
  readonly own = new Set<string>();
  /** The credentials that were known for its first recording, and so are hidden in all. */
  firstCredentials?: string[];
  readonly #holds = new Map<string, HeldReplies>();
  readonly #unseen = new Map<string, Attempt>();
  /** Inside `together`: the ids that have been committed, by file. */
  #batch?: Map<string, string[]>;

  readonly #files: FileChoice;

  constructor(private readonly take: RecordingTake) {
    this.#files = new FileChoice(take);
  }

  /** `outdated` is a match that is being refreshed. With `replaces`, the next recording of this request gives way. */
  begin(asked: Side, replaces: boolean, outdated?: Match, allows?: Allows): Attempt {
    const { cursors, run, index } = this.take;
    const { request, quotes = [] } = run.renamedIds.undo(asked.print.request) ?? {};
    const asBefore = request && { ...asked, print: index.fingerprinter.of(request, asked.print.unusual) };
    const find = (side?: Side): Match | undefined =>
      replaces && side ? cursors.find(side, false, allows, true) : undefined;
    const old = outdated ?? find(asked) ?? find(asBefore);
    if (old) cursors.use(old);
    const file = this.#files.of(asked, old?.entry.file ?? cursors.first(asked)?.file);
    // The turns of a conversation with a fixed id must all be of one run, though some may come out as before.
    const hasFixedId = !!conversationOf(asked.print.request) && !asBefore;
    // All of a test's recordings must be of one fake clock.
    const hasOtherClock = !!old && old.entry.world.clock !== asked.world.clock;
    const isInexact = !!old?.entry.recording.acceptedAt || !!old?.entry.recording.imported?.inexact;
    const isForced = hasFixedId || hasOtherClock || !!outdated || isInexact;
    // The recordings of a channel name each other, so a new one keeps the id of the old.
    const id = old?.entry.recording.channel ? old.entry.recording.id : newRecordingId();
    return { id, asked, file, old, isForced, quotes };
  }

  /** Notes that the client left before it had any of the reply. */
  noteUnseen(attempt: Attempt): void {
    attempt.isUnseen = true;
    this.#unseen.set(attempt.asked.print.exact, attempt);
  }

  /**
   * After a timeout, the conversation goes on from the retry's reply, so that takes the place of the first.
   * Replay does not time out, and would otherwise serve the reply that nobody saw.
   */
  linkRetry(attempt: Attempt, isRetry: boolean): void {
    const { exact } = attempt.asked.print;
    const retryOf = this.#unseen.get(exact);
    this.#unseen.delete(exact);
    if (!retryOf || !isRetry) return;
    if (attempt.old) this.take.cursors.giveBack(attempt.old.entry);
    if (retryOf.old) this.take.cursors.use(retryOf.old);
    Object.assign(attempt, { retryOf, file: retryOf.file, old: retryOf.old, isForced: true });
  }

  /** Makes a reply that is complete, but whose stream is still open, safe from a crash. */
  draft(attempt: Attempt, reply: Reply, origin?: string): void {
    attempt.drafted = { change: this.#change(attempt, reply, origin), frames: reply.frames.length };
    this.take.run.store.draft(attempt.id, attempt.drafted.change);
  }

  /** The id under which the cassette has this call in the end, whether or not the old recording stays. */
  lastingId(attempt: Attempt): string {
    attempt.lastingId ??= attempt.old?.entry.recording.id ?? attempt.id;
    return attempt.lastingId;
  }

  abandon(attempt: Attempt): void {
    attempt.isAbandoned = true;
    const { exact } = attempt.asked.print;
    if (this.#unseen.get(exact) === attempt) this.#unseen.delete(exact);
    if (attempt.retryOf && !attempt.isSuperseded) this.noteUnseen(attempt.retryOf);
    if (attempt.old) this.take.cursors.giveBack(attempt.old.entry);
    this.take.run.store.withdraw(attempt.id);
  }

  /** Notes that a request is left without a new recording. */
  leaveOut({ asked, old, isSuperseded }: Attempt, why: string): void {
    if (isSuperseded) return;
    const { cassette, tally, redactor } = this.take;
    const { request } = asked.print;
    const line = `cassette "${cassette}", ${targetOf(request)}: ${why}${old ? '; the old recording stays' : ''}`;
    const isInRecord = this.take.modeOf(request.route, request.method === MCP) === 'record';
    tally.leftOut(this.#keyOf(asked), redactor.text(line), isInRecord);
  }

  #keyOf({ print }: Side): string {
    return `${this.take.index.cassette} ${print.exact}`;
  }

  /** Returns false if the old recording was as good. */
  save(attempt: Attempt, reply: Reply, origin?: string): boolean {
    const { asked, file, old, quotes, drafted } = attempt;
    const { run, tally, bindings } = this.take;
    const key = this.#keyOf(asked);
    tally.noteRecorded(key);
    run.noteRecorded(key);
    if (attempt.isSuperseded) {
      run.store.withdraw(attempt.id);
      return true;
    }
    for (const earlier of earlierTries(attempt)) earlier.isSuperseded = true;
    // A draft is made before the reply's position among parallel ones is known.
    const isAsDrafted = drafted?.frames === reply.frames.length && !attempt.isParallel && !attempt.stream;
    const change = isAsDrafted ? drafted.change : this.#change(attempt, reply, origin);
    for (const value of idsOf(asked.print)) {
      if (bindings.recordedOf(value) === undefined) bindings.bind(value, value);
    }
    const hold = this.#holds.get(file) ?? new HeldReplies();
    this.#holds.set(file, hold);
    const renamed = old && this.#renamedIds(old, asked, change);
    if (renamed) run.renamedIds.note(renamed, hold);
    for (const quoted of quotes) hold.tie(quoted);
    // The old times of a call that is no longer parallel would still show an overlap.
    const hasStaleTimes = !!old?.entry.recording.endedAfter && !attempt.isParallel;
    // The rest of the trajectory may change on another replica, which cannot release what is held here.
    if (!renamed || attempt.isForced || hasStaleTimes || run.store.isShared) hold.release();
    hold.add(() => {
      const put = change.put as Redacted<Recording>;
      attempt.lastingId ??= put.id;
      put.id = attempt.lastingId;
      this.#commit(change, asked.print);
    });
    run.store.withdraw(attempt.id);
    return hold.isReleased || this.#saveCircumstances(attempt);
  }

  /** For a reply that is as before: changes only `endedAfter` and the server's hash. False if those are as before too. */
  #saveCircumstances({ file, old, endedAfter, channel: fresh }: Attempt): boolean {
    const before = old?.entry.recording;
    if (!before || (before.endedAfter === endedAfter && before.channel?.source === fresh?.source)) return false;
    const channel = before.channel && { ...before.channel, source: fresh?.source };
    const { run, index } = this.take;
    run.store.commit({ cassette: index.cassette, file, put: { ...before, endedAfter, channel } });
    return true;
  }

  #renamedIds(old: Match, asked: Side, { put }: Change): Map<string, string> | undefined {
    const { request, dialect } = asked.print;
    // The old one was chosen because it fits the present order of calls, so that order need not be the same.
    const placeOf = ({ answers, readOnly, apart, cancelledMs, kinds, protocol }: Position = {}): string =>
      JSON.stringify([answers, readOnly, apart, !!cancelledMs, protocol, [...new Set(kinds)]]);
    if (placeOf(old.entry.recording.channel) !== placeOf(put?.channel)) return undefined;
    const stepsOf = ({ after, cues, leftMs }: Recording['stream'] = {}): unknown => [after, cues, leftMs === undefined];
    if (!isDeepStrictEqual(stepsOf(old.entry.recording.stream), stepsOf(put?.stream))) return undefined;
    const before = this.take.redactor.reply(this.take.render(old, asked), request);
    const renamed = renamedIds(before, put?.reply as Reply, isGeneration(dialect));
    // A call id matches whatever it is, but an id that names a thing has to be followed into later requests.
    const isLost = !isGeneration(dialect) && [...(renamed?.keys() ?? [])].some((id) => id.length < SHORTEST_ID);
    return isLost ? undefined : renamed;
  }

  close(): void {
    for (const hold of this.#holds.values()) hold.idleSince = Date.now();
    this.take.run.renamedIds.prune();
  }

  /** Runs several saves, and looks at each of their files only once afterwards. */
  together(save: () => void): void {
    const outer = this.#batch;
    const batch = new Map<string, string[]>();
    this.#batch = batch;
    try {
      save();
    } finally {
      this.#batch = outer;
      for (const [file, ids] of batch) this.#markUsed(file, ids);
    }
  }

  #commit(change: Change, asked: Fingerprint): void {
    const { id } = change.put as Recording;
    this.take.run.store.commit(change, id);
    this.hasWritten = true;
    for (const gone of change.drop ?? []) this.own.delete(gone);
    this.own.add(id);
    if (this.#batch) addTo(this.#batch, change.file, id);
    else this.#markUsed(change.file, [id], asked);
  }

  /** What a take has recorded must not answer its next such request. */
  #markUsed(file: string, ids: string[], asked?: Fingerprint): void {
    const entries = this.take.index.entriesOf(file, asked);
    const left = new Set(ids);
    // New ones are at the end of a file that may be long.
    for (let place = entries.length - 1; left.size && place >= 0; place--) {
      const entry = entries[place] as Entry;
      if (left.delete(entry.recording.id)) this.take.cursors.use({ entry });
    }
  }

  #change(attempt: Attempt, reply: Reply, origin?: string): Change {
    const { asked, file, old, channel, stream, endedAfter } = attempt;
    // Parallel recordings name each other, and the others may not be written again.
    const id = attempt.isParallel && old ? old.entry.recording.id : attempt.id;
    const { print, world } = asked;
    const aliases = idsOf(print).flatMap((value): [string, string][] => {
      const recorded = this.take.bindings.recordedOf(value);
      return recorded === undefined || recorded === value ? [] : [[value, recorded]];
    });
    const said = ReplyText.of(reply, isGeneration(print.dialect)).all();
    const paths = [
      ...pathsOf(print),
      ...findPaths(said, print.unusual).map(({ start, end }) => normalPath(said.slice(start, end))),
    ];
    // A reply that nobody saw must not replay ahead of one that was asked for in its place.
    const now = attempt.isUnseen ? Date.now() : world.now;
    this.firstCredentials ??= this.take.redactor.credentials;
    const put: Redacted<Recording> = this.take.redactor.recording({
      id,
      world: { ...world, now, folders: foldersInUse(world.folders, paths) },
      request: print.request,
      reply,
      aliases: Object.fromEntries(aliases),
      origin,
      channel,
      stream,
      endedAfter,
      ...attempt.carried,
    });
    // Parsed events are cached by the identity of `frames`. With a new list, they do not stay in memory with the recording.
    put.reply = { ...put.reply, frames: [...put.reply.frames] };
    const drop = [...(old ? [old.entry.recording] : []), ...earlierTries(attempt)].map((gone) => gone.id);
    return { cassette: this.take.index.cassette, file, put, drop };
  }
}
