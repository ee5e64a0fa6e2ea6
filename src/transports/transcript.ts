import { posix } from 'node:path';
import { messageOf } from '../core/error.js';
import type { Position, Reply } from '../core/exchange.js';
import type { Side } from '../match/comparison.js';
import type { Attempt } from '../take/recorder.js';
import type { Take } from '../take/take.js';
import type { Outcomes } from './outcomes.js';

/** A live message of the client with what the server has sent after it: one recording to be. */
export class Part {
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

  /** Frames are remembered by their list, so each saving gets a list of its own. */
  copy(): Reply {
    return { ...this.reply, frames: [...this.reply.frames], times: [...this.reply.times] };
  }
}

/** A server may have more to say after its response, so a part waits this long before it is compared and saved. */
const QUIET_MS = 250;

/** Saves the parts of one live connection. */
export class Transcript {
  readonly #unsaved = new Set<Part>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly take: Take,
    private readonly outcomes: Outcomes,
    private readonly folders?: ReadonlyMap<string, string>,
  ) {}

  add(part: Part, line: string, isApart: boolean): void {
    if (part.isDropped || (!part.attempt && part.isWhole)) return;
    const { reply, position } = part;
    if (isApart && !part.isWhole) {
      position.apart ??= [];
      position.apart.push(reply.frames.length);
    }
    for (const [place, path] of this.folders ?? []) {
      if (line.includes(posix.basename(path)))
        position.folders = { ...position.folders, [place]: this.take.redactor.text(path) };
    }
    reply.frames.push(`${line}\n`);
    reply.times.push(part.elapsed);
    if (part.isWhole) this.#later(part);
  }

  /** Makes the parts safe from a crash. It must come before the client has their response. */
  complete(parts: readonly Part[]): void {
    for (const part of parts) {
      const { attempt } = part;
      part.isWhole = true;
      if (!attempt) this.#count(part, 'forwarded');
      else if (this.#guard(part, () => this.take.recorder.draft(attempt, part.copy()))) this.#later(part);
    }
  }

  /** Without `why`, replay can do without the recording. */
  drop(parts: readonly Part[], outcome: 'forwarded' | 'failed' | undefined, why?: string): void {
    const { take } = this;
    for (const [index, part] of parts.entries()) {
      const { attempt } = part;
      const note = why && take.redactor.text(why);
      if (attempt) this.#guard(part, () => take.recorder.abandon(attempt));
      part.isDropped = true;
      if (index) continue;
      if (outcome) this.#count(part, outcome, note && (attempt ? `not saved: ${note}` : note));
      if (note && attempt) take.recorder.leaveOut(attempt, note);
    }
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.take.recorder.together(() => {
      for (const part of this.#unsaved) {
        this.#guard(part, () => {
          const isWritten = this.take.recorder.save(part.attempt as Attempt, part.copy());
          if (!isWritten && !part.isCounted) this.take.tally.unchanged++;
          this.#count(part, 'recorded', isWritten ? undefined : 'same as before');
        });
      }
    });
    this.#unsaved.clear();
  }

  #later(part: Part): void {
    this.#unsaved.add(part);
    this.#timer ??= setTimeout(() => this.save(), QUIET_MS).unref();
  }

  #count(part: Part, outcome: 'recorded' | 'forwarded' | 'failed', note?: string): void {
    if (!part.isCounted) this.outcomes.finish(this.take, part.asked, outcome, part.copy(), note);
    part.isCounted = true;
  }

  /** The client still gets a response that cannot be saved; but the run fails. */
  #guard(part: Part, save: () => void): boolean {
    try {
      save();
      return true;
    } catch (error) {
      const message = messageOf(error);
      this.take.tally.error(message);
      this.#count(part, 'failed', message);
      part.isDropped = true;
      return false;
    }
  }
}
