import { messageOf } from '../../core/error.js';
import type { Position, Reply } from '../../core/exchange.js';
import { addTo } from '../../core/grouped.js';
import type { Side } from '../../match/comparison.js';
import type { Entry } from '../../take/entry.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import { dropRecordings } from '../../take/unused.js';
import type { Outcomes } from '../outcomes.js';
import { PendingRecording, Transcript } from '../transcript.js';
import { isAlike, isHandshake, type SocketFrame } from './frames.js';
import { SocketCursor } from './socket-cursor.js';

export interface LogSettings {
  saves: boolean;
  /** True if it takes the place of an old recording of the same socket. */
  replaces: boolean;
  isForced?: boolean;
}

/** Writes one live socket as a chain of recordings. What belongs to an unfinished turn is held until `settle`. */
export class SocketLog {
  readonly #transcript: Transcript;
  /** The drafts that are not saved as they now are, each with its new frames. */
  readonly #pending = new Map<PendingRecording, (SocketFrame & { ms: number })[]>();
  #last?: PendingRecording;
  #previous?: Attempt;
  #cursor?: SocketCursor;
  #isGivenUp = false;
  #hasEndedTurn = false;

  constructor(
    private readonly take: Take,
    private readonly outcomes: Outcomes,
    private readonly settings: LogSettings,
  ) {
    this.#transcript = new Transcript(take, outcomes);
  }

  /** How many frames the latest message has had in reply. */
  get frameCount(): number {
    return this.#last ? this.#last.reply.frames.length + (this.#pending.get(this.#last)?.length ?? 0) : 0;
  }

  /** Starts the recording of the handshake or of a message. */
  begin(asked: Side, position: Position = {}, headers: Reply['headers'] = {}): void {
    // The previous reply is final only now, so it is compared with its old recording once more.
    if (this.#last?.isWhole && !this.#pending.has(this.#last)) this.#dropOldContinuation(this.#last);
    // The message may quote ids of the replies before it, and saving is what tells which old ids those stand for.
    this.#transcript.save();
    this.#hasEndedTurn = false;
    this.#last = new PendingRecording(asked, position, this.#attempt(asked, position));
    Object.assign(this.#last.reply, { framing: 'socket', headers });
    this.#pending.set(this.#last, []);
  }

  /** Begins the chain with what was replayed before the socket went live. */
  copy(asked: Side, reply: Reply, { kinds, protocol }: Position = {}): void {
    this.take.recorder.save(this.#attempt(asked, { kinds, protocol }) as Attempt, reply);
  }

  addFrame(frame: SocketFrame): void {
    const draft = this.#last;
    if (!draft || (draft.isWhole && !draft.attempt) || draft.isDropped) return;
    addTo(this.#pending, draft, { ...frame, ms: draft.elapsed });
  }

  /** Makes all so far safe from a crash. With `endsTurn`, the latest reply is as good as final. */
  settle(endsTurn = false): void {
    const texts = this.#redacted([...this.#pending.values()].flat());
    let next = 0;
    this.#hasEndedTurn ||= endsTurn;
    for (const [draft, frames] of this.#pending) {
      const { reply, position } = draft;
      for (const { kind, ms } of frames) {
        if (kind !== 't' || position.kinds)
          position.kinds = (position.kinds ?? '').padEnd(reply.frames.length, 't') + kind;
        reply.frames.push(texts[next++] as string);
        reply.times.push(ms);
      }
      if (draft !== this.#last || endsTurn) this.#dropOldContinuation(draft);
      if (draft !== this.#last && this.#isUnchanged(draft)) {
        this.take.tally.unchanged++;
        this.outcomes.finish(this.take, draft.asked, 'recorded', reply, 'same as before');
      } else this.#transcript.complete([draft]);
    }
    this.#pending.clear();
  }

  /**
   * Saves at once a turn that quotes this run's ids. The journal alone would not do: the earlier turns that gave those
   * ids are held back as unchanged, and a crash would leave them with the old ids. It waits if the old recording went on
   * after the turn's end, as this one then will.
   */
  saveIfQuoting(endsTurn: (frame: string) => boolean): void {
    const { old, quotes = [] } = this.#last?.attempt ?? {};
    const lastBefore = old?.entry.recording.reply.frames.at(-1);
    if ([...quotes].length && (lastBefore === undefined || endsTurn(lastBefore))) this.save();
  }

  /** Leaves out the unfinished turn and all that follows, as no replay could get there. */
  giveUp(outcome: 'forwarded' | 'failed', why: string): void {
    if (this.#isGivenUp || !this.#last) return;
    this.#isGivenUp = true;
    this.#transcript.save();
    // An error after a finished turn, such as an expired session, does not spoil that turn.
    const drafts = this.#hasEndedTurn ? [] : [...new Set([...this.#pending.keys(), this.#last])];
    const isAsBefore = ({ old, file }: Attempt): boolean =>
      !!old && this.take.index.entriesOf(file).includes(old.entry);
    const drop = drafts.flatMap(({ isWhole, attempt }) =>
      isWhole && attempt && !isAsBefore(attempt) ? attempt.id : [],
    );
    this.#last = undefined;
    this.#transcript.drop(drafts, outcome, why);
    this.#pending.clear();
    this.#drop(drop);
  }

  inFlight(): Side[] {
    return this.#transcript.inFlight(this.#pending.keys());
  }

  save(): void {
    this.#transcript.save();
  }

  end(): void {
    this.settle();
    if (this.#last && !this.#last.isDropped) this.#dropOldContinuation(this.#last);
    this.save();
  }

  #attempt(asked: Side, position: Position): Attempt | undefined {
    const { take, settings } = this;
    if (!settings.saves || this.#isGivenUp) return undefined;
    const next = this.#cursor?.next;
    const allows = next && ((entry: Entry): boolean => next.includes(entry));
    const attempt = take.recorder.begin(asked, settings.replaces && next?.length !== 0, undefined, allows);
    if (this.#previous) {
      attempt.file = this.#previous.file;
      position.after = [this.#previous.id];
    }
    attempt.channel = position;
    attempt.isForced ||= !!settings.isForced;
    if (settings.replaces) {
      this.#cursor ??= new SocketCursor(take, attempt.file);
      this.#cursor.advance(asked, attempt.old?.entry, false);
    }
    this.#previous = attempt;
    return attempt;
  }

  /** A secret may be cut in two by a message of the client, so the frames of several drafts are read as one reply. */
  #redacted(frames: SocketFrame[]): string[] {
    const { redactor } = this.take;
    const request = this.#last?.asked.print.request;
    if (!request || !this.settings.saves) return frames.map(({ text }) => text);
    const texts = frames.map(({ kind, text }) => {
      if (kind !== 'b') return text;
      const { body } = redactor.request({ ...request, form: 'base64', body: JSON.parse(text).base64 });
      return JSON.stringify({ base64: body });
    });
    if ([...this.#pending.values()].filter(({ length }) => length).length < 2) return texts;
    return redactor.reply({ status: 200, headers: {}, framing: 'socket', frames: texts, times: [] }, request).frames;
  }

  /** Audio comes in thousands of messages without a reply, and writing each over itself would take long. */
  #isUnchanged({ attempt, asked, reply, position, isWhole }: PendingRecording): boolean {
    if (isWhole || !attempt?.old || attempt.isForced || reply.frames.length || !position.after) return false;
    const { recording, print } = attempt.old.entry;
    const isInPlace = recording.channel?.after?.[0] === position.after[0];
    return isInPlace && !recording.reply.frames.length && print.exact === asked.print.exact;
  }

  /** If this reply differs from the old one, the recordings that followed the old one no longer fit, and are dropped. */
  #dropOldContinuation({ attempt, asked, reply }: PendingRecording): void {
    const { take } = this;
    if (!attempt?.old || !this.#cursor || isHandshake(asked.print)) return;
    const { entry } = attempt.old;
    if (!this.#cursor.followersOf(entry).length) return;
    const [before, now] = [take.render(attempt.old, asked), { ...reply, frames: [...reply.frames] }];
    const { request } = asked.print;
    if (isAlike(take.redactor.reply(before, request), take.redactor.reply(now, request))) return;
    const continuation = this.#cursor.below(entry, (each) => take.cursors.usesOf(each) > 0);
    this.#cursor.forget(continuation);
    this.#drop(
      continuation.map(({ recording }) => recording.id),
      true,
    );
  }

  /** `areOld` is false for what this socket has only just saved, which the report need not name. */
  #drop(drop: string[], areOld = false): void {
    const { run, index, tally } = this.take;
    const file = this.#previous?.file;
    if (!file || !drop.length) return;
    try {
      if (areOld) dropRecordings(this.take, file, drop);
      else run.store.commit({ cassette: index.cassette, file, drop });
    } catch (error) {
      tally.error(messageOf(error));
    }
  }
}
