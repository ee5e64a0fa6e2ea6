import type { Reply } from '../../core/exchange.js';
import { turnOf } from '../../diagnose/place-words.js';
import { FAULTS, type Fault, type FaultyReply } from '../../script/faults.js';
import { renderReply } from '../../script/render/index.js';
import type { RuleMatch, ScriptedRequest, ScriptState } from '../../script/script-state.js';
import type { Ongoing } from '../../take/take.js';
import { frameBytes } from '../../wire/framer.js';
import type { Outcomes } from '../outcomes.js';
import { Reservation } from './capacity.js';
import type { HttpRequest } from './http-request.js';
import { sendReply } from './respond.js';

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

/** Sends a script's reply or fault. It gives a promise if it only delays the request, which settles when that may go on. */
export type ScriptStep = () => Promise<void> | undefined;

/** One request's way through the rules of a script. */
export class ScriptedExchange {
  readonly #scripted: ScriptedRequest;
  /** The last rule that has delayed the request. Only those after it can still apply. */
  #delayedBy?: number;

  constructor(
    private readonly request: HttpRequest,
    private readonly script: ScriptState,
    private readonly outcomes: Outcomes,
  ) {
    const { print } = request.asked;
    this.#scripted = script.read(print.request, () => turnOf(print));
  }

  /** Undefined if no rule applies, so that the request is the cassette's. */
  next(): ScriptStep | undefined {
    const retryAfter = this.#delayedBy === undefined && this.#enterLimiter();
    if (retryAfter) return () => void this.#damage({ type: 'rate-limit', retryAfter });
    const rule = this.script.nextRule(this.#scripted, this.#delayedBy);
    return rule && (() => this.#apply(rule));
  }

  /** Gives the seconds to wait if the request is past the script's limits. */
  #enterLimiter(): number | undefined {
    const { limiter } = this.script;
    const retryAfter = limiter?.enter();
    if (limiter && !retryAfter) this.request.response.on('close', () => limiter.leave());
    return retryAfter;
  }

  #apply(rule: RuleMatch): Promise<void> | undefined {
    const { fault, reply } = rule;
    if (fault && FAULTS[fault.type].damage) return void this.#damage(fault, rule);
    rule.use();
    if (!fault) return void this.#fake(reply as Reply);
    this.#delayedBy = rule.index;
    const ms = fault.ms ?? DEFAULT_LATENCY_MS;
    if (reply) return void this.#wait(fault, ms, 0, () => this.#fake(reply));
    return new Promise((resolve) => this.#wait(fault, ms, 0, resolve));
  }

  /** The recording that would answer. Until `use` is called, it is not used up. */
  #recorded(): { reply: Reply; use(): void } | undefined {
    const { take, mode } = this.request;
    const match = mode.replays ? this.request.find() : undefined;
    if (!match) return undefined;
    const asked = this.request.forCassette();
    return { reply: take.render(match, asked), use: () => void take.replay(match, asked) };
  }

  #fake(reply: Reply): void {
    sendReply(this.request.response, reply, 'faked');
    this.outcomes.finish(this.request.take, this.request.asked, 'faked', reply);
  }

  #damage(fault: Fault, rule?: RuleMatch): void {
    const { response } = this.request;
    const { request, turn } = this.#scripted.facts;
    let source: { reply?: Reply; use(): void } | undefined;
    const whole = (): Reply => {
      source = rule?.reply ? undefined : (this.script.nextRule(this.#scripted, rule?.index, true) ?? this.#recorded());
      return rule?.reply ?? source?.reply ?? renderReply(FILLER, request, turn) ?? EMPTY;
    };
    const damage = FAULTS[fault.type].damage?.(fault, { request, turn, reply: whole });
    const { reply, ending, rest = [] } = damage as FaultyReply;
    rule?.use();
    const isCut = ending === 'disconnect' || fault.type === 'malformed-json';
    const finish = (sent: Reply): void =>
      this.outcomes.finish(this.request.take, this.request.asked, 'faulted', sent, fault.type, { isCut });
    const write = (frames: string[]): void => {
      if (!response.headersSent) response.writeHead(reply.status, { ...reply.headers, 'x-reprise': 'faulted' });
      for (const frame of frames) response.write(frameBytes(reply.framing, frame));
      Reservation.of(response.req)?.add(response.writableLength);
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
    const { take, response } = this.request;
    const end = (isDue: boolean): void => {
      if (!take.ongoing.delete(ongoing)) return;
      clearTimeout(timer);
      if (isDue) then();
      else {
        response.destroy();
        this.outcomes.finish(take, this.request.asked, 'faulted', sent, type, { isCut: true });
      }
    };
    const abort = (): void => end(false);
    const ongoing: Ongoing = { windDown: abort, abort, inFlight: () => [this.request.asked], done: Promise.resolve() };
    const timer = ms === undefined ? undefined : setTimeout(end, ms, true);
    take.ongoing.add(ongoing);
    response.on('close', abort);
  }
}
