import type { ServerResponse } from 'node:http';
import type { Reply } from '../../core/exchange.js';
import { turnOf } from '../../diagnose/place-words.js';
import type { Side } from '../../match/comparison.js';
import { type Damage, FAULTS, type Fault } from '../../script/faults.js';
import type { Cue, Performance, Scene } from '../../script/performance.js';
import { renderReply } from '../../script/render/index.js';
import type { Ongoing, Take } from '../../take/take.js';
import { frameBytes } from '../../wire/framer.js';
import type { Outcomes } from '../outcomes.js';
import { Seat } from './capacity.js';
import { sendReply } from './respond.js';

/** The rest of the request path. */
export interface Onward {
  /** Called before the request has to wait. */
  keep(): void;
  /** Goes on after a wait, in which other replicas may have moved the take on. */
  resume(next: () => void): void;
  /** Replays, goes live or misses. */
  go(): void;
  /** The recording that would answer. Until `use` is called, it is not used up. */
  peek(): { reply: Reply; use(): void } | undefined;
}

const DEFAULT_LATENCY_MS = 1000;
/** What a fault damages if nothing would have answered. Nothing goes live for it. */
const FILLER = { text: 'This reply was made up by Reprise, so that a scripted fault has something to break.' };
const EMPTY: Reply = {
  status: 200,
  headers: { 'content-type': 'application/json' },
  framing: 'whole',
  frames: ['{"data":[]}'],
  times: [],
};

/** One request's way through a script: a fault, a scripted reply, or on to the cassette. */
export class ScriptedExchange {
  readonly #scene: Scene;

  constructor(
    private readonly take: Take,
    private readonly script: Performance,
    private readonly asked: Side,
    private readonly response: ServerResponse,
    private readonly outcomes: Outcomes,
    private readonly onward: Onward,
  ) {
    this.#scene = script.sceneOf(asked.print.request, () => turnOf(asked.print));
  }

  run(): void {
    const { limiter } = this.script;
    const retryAfter = limiter?.enter();
    if (retryAfter) this.#damage({ type: 'rate-limit', retryAfter });
    else {
      if (limiter) this.response.once('close', () => limiter.leave());
      this.#from();
    }
  }

  #from(after?: number): void {
    const cue = this.script.cue(this.#scene, after);
    if (!cue) this.onward.go();
    else if (!cue.fault) {
      cue.use();
      this.#fake(cue.reply as Reply);
    } else if (FAULTS[cue.fault.type].damage) this.#damage(cue.fault, cue);
    else {
      cue.use();
      this.onward.keep();
      this.#wait(cue.fault, cue.fault.ms ?? DEFAULT_LATENCY_MS, 0, () =>
        cue.reply ? this.#fake(cue.reply) : this.onward.resume(() => this.#from(cue.index)),
      );
    }
  }

  #fake(reply: Reply): void {
    sendReply(this.response, reply, 'faked');
    this.outcomes.finish(this.take, this.asked, 'faked', reply);
  }

  #damage(fault: Fault, cue?: Cue): void {
    const { response } = this;
    const { request, turn } = this.#scene.situation;
    let source: { reply?: Reply; use(): void } | undefined;
    const whole = (): Reply => {
      source = cue?.reply ? undefined : (this.script.cue(this.#scene, cue?.index, true) ?? this.onward.peek());
      return cue?.reply ?? source?.reply ?? renderReply(FILLER, request, turn) ?? EMPTY;
    };
    const damage = FAULTS[fault.type].damage?.(fault, { request, turn, reply: whole });
    const { reply, ending, rest = [] } = damage as Damage;
    cue?.use();
    const finish = (sent: Reply): void => this.outcomes.finish(this.take, this.asked, 'faulted', sent, fault.type);
    const write = (frames: string[]): void => {
      if (!response.headersSent) response.writeHead(reply.status, { ...reply.headers, 'x-reprise': 'faulted' });
      for (const frame of frames) response.write(frameBytes(reply.framing, frame));
      Seat.of(response.req)?.add(response.writableLength);
    };
    if (ending === 'end') sendReply(response, reply, 'faulted');
    else if (reply.frames.length) write(reply.frames);
    if (ending === 'stall') {
      this.#wait(fault, fault.ms, reply, () => {
        // The client has had all of it after all, and will not ask again.
        source?.use();
        write(rest);
        response.end();
        finish({ ...reply, frames: [...reply.frames, ...rest] });
      });
      return;
    }
    // Once what was written has left, or the client would lose that too.
    if (ending === 'disconnect') setTimeout(() => response.socket?.destroySoon(), reply.frames.length ? 20 : 0);
    finish(reply);
  }

  /** Without `ms`, until the client leaves or the take ends. Either ends the exchange with what has been `sent`. */
  #wait({ type }: Fault, ms: number | undefined, sent: Reply | number, then: () => void): void {
    const { take, response } = this;
    const end = (isDue: boolean): void => {
      if (!take.ongoing.delete(ongoing)) return;
      clearTimeout(timer);
      if (isDue) then();
      else {
        response.destroy();
        this.outcomes.finish(take, this.asked, 'faulted', sent, type);
      }
    };
    const abort = (): void => end(false);
    const ongoing: Ongoing = { windDown: abort, abort, done: Promise.resolve() };
    const timer = ms === undefined ? undefined : setTimeout(end, ms, true);
    take.ongoing.add(ongoing);
    response.once('close', abort);
  }
}
