import { messageOf } from '../../core/error.js';
import type { Position, Reply } from '../../core/exchange.js';
import { addTo } from '../../core/grouped.js';
import type { Side } from '../../match/comparison.js';
import type { Entry } from '../../take/cassette-index.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import { dropRecordings } from '../../take/unused.js';
import type { Outcomes } from '../outcomes.js';
import { Part, Transcript } from '../transcript.js';
import { type Frame, isAlike, isHandshake } from './frames.js';
import { Trail } from './trail.js';

export interface LogSettings {
  saves: boolean;
  /** True if it takes the place of an old recording of the same socket. */
  replaces: boolean;
  isForced?: boolean;
}

/** Writes one live socket as a chain of recordings. What belongs to an unfinished turn is held until `settle`. */
export class SocketLog {
  readonly #transcript: Transcript;
  /** The parts that are not saved as they now are, each with its new frames. */
  readonly #pending = new Map<Part, (Frame & { ms: number })[]>();
  #last?: Part;
  #previous?: Attempt;
  #trail?: Trail;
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
  get heard(): number {
    return this.#last ? this.#last.reply.frames.length + (this.#pending.get(this.#last)?.length ?? 0) : 0;
  }

  /** Starts the recording of the handshake or of a message. */
  begin(asked: Side, position: Position = {}, headers: Reply['headers'] = {}): void {
    // It is looked at once more, now that nothing can be added to it.
    if (this.#last?.isWhole && !this.#pending.has(this.#last)) this.#dropSequel(this.#last);
    // The message may quote ids of the replies before it, and saving is what tells which old ids those stand for.
    this.#transcript.save();
    this.#hasEndedTurn = false;
    this.#last = new Part(asked, position, this.#attempt(asked, position));
    Object.assign(this.#last.reply, { framing: 'socket', headers });
    this.#pending.set(this.#last, []);
  }

  /** Begins the chain with what was replayed before the socket went live. */
  copy(asked: Side, reply: Reply, { kinds, protocol }: Position = {}): void {
    this.take.recorder.save(this.#attempt(asked, { kinds, protocol }) as Attempt, reply);
  }

  hear(frame: Frame): void {
    const part = this.#last;
    if (!part || (part.isWhole && !part.attempt) || part.isDropped) return;
    addTo(this.#pending, part, { ...frame, ms: part.elapsed });
  }

  /** Makes all so far safe from a crash. With `endsTurn`, the latest reply is as good as final. */
  settle(endsTurn = false): void {
    const texts = this.#redacted([...this.#pending.values()].flat());
    let next = 0;
    this.#hasEndedTurn ||= endsTurn;
    for (const [part, frames] of this.#pending) {
      const { reply, position } = part;
      for (const { kind, ms } of frames) {
        if (kind !== 't' || position.kinds)
          position.kinds = (position.kinds ?? '').padEnd(reply.frames.length, 't') + kind;
        reply.frames.push(texts[next++] as string);
        reply.times.push(ms);
      }
      if (part !== this.#last || endsTurn) this.#dropSequel(part);
      if (part !== this.#last && this.#isUnchanged(part)) {
        this.take.tally.unchanged++;
        this.outcomes.finish(this.take, part.asked, 'recorded', reply, 'same as before');
      } else this.#transcript.complete([part]);
    }
    this.#pending.clear();
  }

  /**
   * After a crash, a turn that quotes new ids would follow unchanged turns that still have their old ones. Only saving
   * writes those too. It cannot be done yet if, as before, more is likely to come after the turn's end.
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
    // A session may expire long after its last turn, and that turn is none the worse for it.
    const parts = this.#hasEndedTurn ? [] : [...new Set([...this.#pending.keys(), this.#last])];
    const isAsBefore = ({ old, file }: Attempt): boolean =>
      !!old && this.take.index.entriesOf(file).includes(old.entry);
    const drop = parts.flatMap(({ isWhole, attempt }) =>
      isWhole && attempt && !isAsBefore(attempt) ? attempt.id : [],
    );
    this.#last = undefined;
    this.#transcript.drop(parts, outcome, why);
    this.#pending.clear();
    this.#drop(drop);
  }

  save(): void {
    this.#transcript.save();
  }

  end(): void {
    this.settle();
    if (this.#last && !this.#last.isDropped) this.#dropSequel(this.#last);
    this.save();
  }

  #attempt(asked: Side, position: Position): Attempt | undefined {
    const { take, settings } = this;
    if (!settings.saves || this.#isGivenUp) return undefined;
    const next = this.#trail?.next;
    const allows = next && ((entry: Entry): boolean => next.includes(entry));
    const attempt = take.recorder.begin(asked, settings.replaces && next?.length !== 0, undefined, allows);
    if (this.#previous) {
      attempt.file = this.#previous.file;
      position.after = [this.#previous.id];
    }
    attempt.channel = position;
    attempt.isForced ||= !!settings.isForced;
    if (settings.replaces) {
      this.#trail ??= new Trail(take, attempt.file);
      this.#trail.advance(asked, attempt.old?.entry, false);
    }
    this.#previous = attempt;
    return attempt;
  }

  /** A secret may be cut in two by a message of the client, so the frames of several parts are read as one reply. */
  #redacted(frames: Frame[]): string[] {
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
  #isUnchanged({ attempt, asked, reply, position, isWhole }: Part): boolean {
    if (isWhole || !attempt?.old || attempt.isForced || reply.frames.length || !position.after) return false;
    const { recording, print } = attempt.old.entry;
    const isInPlace = recording.channel?.after?.[0] === position.after[0];
    return isInPlace && !recording.reply.frames.length && print.exact === asked.print.exact;
  }

  /** What was recorded after another reply belongs to another conversation. */
  #dropSequel({ attempt, asked, reply }: Part): void {
    const { take } = this;
    if (!attempt?.old || !this.#trail || isHandshake(asked.print)) return;
    const { entry } = attempt.old;
    if (!this.#trail.followersOf(entry).length) return;
    const [before, now] = [take.render(attempt.old, asked), { ...reply, frames: [...reply.frames] }];
    const { request } = asked.print;
    if (isAlike(take.redactor.reply(before, request), take.redactor.reply(now, request))) return;
    const sequel = this.#trail.below(entry, (each) => take.cursors.usesOf(each) > 0);
    this.#trail.forget(sequel);
    this.#drop(
      sequel.map(({ recording }) => recording.id),
      true,
    );
  }

  /** `areOld` is false for what this socket has only just saved, which the report need not name. */
  #drop(drop: string[], areOld = false): void {
    const { studio, index, tally } = this.take;
    const file = this.#previous?.file;
    if (!file || !drop.length) return;
    try {
      if (areOld) dropRecordings(this.take, file, drop);
      else studio.store.commit({ cassette: index.cassette, file, drop });
    } catch (error) {
      tally.error(messageOf(error));
    }
  }
}
