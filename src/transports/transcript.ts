import { posix } from 'node:path';
import { messageOf } from '../core/error.js';
import type { Position, Reply } from '../core/exchange.js';
import type { Side } from '../match/comparison.js';
import type { Attempt } from '../take/recorder.js';
import type { Take } from '../take/take.js';
import type { Outcomes } from './outcomes.js';

/** A recording in the making: one live message of the client, and what the server has sent since. */
export class PendingRecording {
  readonly reply: Reply = { status: 200, headers: {}, framing: 'lines', frames: [], times: [] };
  /** False while it belongs to a call that has no response yet. */
  isWhole = false;
  isCounted = false;
  isDropped = false;
  readonly #start = performance.now();

  constructor(
    readonly asked: Side,
    readonly position: Position,
    /** Undefined in `passthrough`. */
    readonly attempt?: Attempt,
  ) {}

  get elapsed(): number {
    return Math.round(performance.now() - this.#start);
  }

  /** Parsed events are cached by the identity of `frames`, so a reply that may still grow is saved as a copy. */
  copy(): Reply {
    return { ...this.reply, frames: [...this.reply.frames], times: [...this.reply.times] };
  }
}

/** A server may have more to say after its response, so a draft waits this long before it is compared and saved. */
const QUIET_MS = 250;

/** Saves the drafts of one live connection. */
export class Transcript {
  readonly #unsaved = new Set<PendingRecording>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly take: Take,
    private readonly outcomes: Outcomes,
    private readonly folders?: ReadonlyMap<string, string>,
  ) {}

  add(draft: PendingRecording, line: string, isApart: boolean): void {
    if (draft.isDropped || (!draft.attempt && draft.isWhole)) return;
    const { reply, position } = draft;
    if (isApart && !draft.isWhole) {
      position.apart ??= [];
      position.apart.push(reply.frames.length);
    }
    for (const [place, path] of this.folders ?? []) {
      if (line.includes(posix.basename(path)))
        position.folders = { ...position.folders, [place]: this.take.redactor.text(path) };
    }
    reply.frames.push(`${line}\n`);
    reply.times.push(draft.elapsed);
    if (draft.isWhole) this.#later(draft);
  }

  /** Makes the drafts safe from a crash. It must come before the client has their response. */
  complete(drafts: readonly PendingRecording[]): void {
    for (const draft of drafts) {
      const { attempt } = draft;
      draft.isWhole = true;
      if (!attempt) this.#count(draft, 'forwarded');
      else if (this.#guard(draft, () => this.take.recorder.draft(attempt, draft.copy()))) this.#later(draft);
    }
  }

  /** `why` goes into the report. It is left out where replay does not need the recording. */
  drop(drafts: readonly PendingRecording[], outcome: 'forwarded' | 'failed' | undefined, why?: string): void {
    const { take } = this;
    for (const [index, draft] of drafts.entries()) {
      const { attempt } = draft;
      const note = why && take.redactor.text(why);
      if (attempt) this.#guard(draft, () => take.recorder.abandon(attempt));
      draft.isDropped = true;
      if (index) continue;
      if (outcome) this.#count(draft, outcome, note && (attempt ? `not saved: ${note}` : note));
      if (note && attempt) take.recorder.leaveOut(attempt, note);
    }
  }

  /** The requests of `open` drafts, and of those that wait to be saved, that are not counted yet. */
  inFlight(open: Iterable<PendingRecording>): Side[] {
    const drafts = [...new Set([...this.#unsaved, ...open])];
    return drafts.flatMap(({ asked, isCounted, isDropped }) => (isCounted || isDropped ? [] : asked));
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.take.recorder.together(() => {
      for (const draft of this.#unsaved) {
        this.#guard(draft, () => {
          const isWritten = this.take.recorder.save(draft.attempt as Attempt, draft.copy());
          if (!isWritten && !draft.isCounted) this.take.tally.unchanged++;
          this.#count(draft, 'recorded', isWritten ? undefined : 'same as before');
        });
      }
    });
    this.#unsaved.clear();
  }

  #later(draft: PendingRecording): void {
    this.#unsaved.add(draft);
    this.#timer ??= setTimeout(() => this.save(), QUIET_MS).unref();
  }

  #count(draft: PendingRecording, outcome: 'recorded' | 'forwarded' | 'failed', note?: string): void {
    if (!draft.isCounted) this.outcomes.finish(this.take, draft.asked, outcome, draft.copy(), note);
    draft.isCounted = true;
  }

  /** The client still gets a response that cannot be saved; but the run fails. */
  #guard(draft: PendingRecording, save: () => void): boolean {
    try {
      save();
      return true;
    } catch (error) {
      const message = messageOf(error);
      this.take.tally.error(message);
      this.#count(draft, 'failed', message);
      draft.isDropped = true;
      return false;
    }
  }
}
