import type { Usage } from '../../../core/step.js';
import { duration, plural } from '../../../core/text.js';
import { type CostSummary, Costs, rank } from '../candidate/costs.js';
import { Evidence, type Side } from '../verdict/evidence.js';
import { FAULTS, type Fault, type FaultKind } from './faults.js';

const KINDS = Object.keys(FAULTS) as FaultKind[];
/** A candidate that is as good as the current model reaches these odds, for any kind, in at most 1 rollout of 100. */
const HALTING_ODDS = 100 * KINDS.length;
/** An answer is slow past 1.5 times the current model's 90th percentile, and 100 ms. That is measured every 20 answers. */
const SLOW = { share: 0.9, times: 1.5, plusMs: 100, ofLast: 200, every: 20 };

/** A conversation's place in the rollout. */
export interface Assignment {
  readonly side: Side;
  /** The rate when it began. */
  readonly share: number;
  /** How often the rate had been set to 0 by then. */
  readonly timesStopped: number;
  /** What it has been counted for. */
  readonly faults: Set<FaultKind>;
}

export interface SideReport extends CostSummary {
  conversations: number;
  calls: number;
  /** Calls that got a whole answer. */
  answers: number;
  /** The conversations that had each kind. */
  faults: Record<FaultKind, number>;
}

export interface RolloutReport extends Record<Side, SideReport> {
  ok: boolean;
  verdict: string;
  rate: number;
  isHalted: boolean;
  /** The candidate's first fault of each kind. */
  examples: Partial<Record<FaultKind, string>>;
}

const newSide = (): { conversations: number; calls: number; answers: number; costs: Costs } => ({
  conversations: 0,
  calls: 0,
  answers: 0,
  costs: new Costs(),
});

/** Which model each conversation gets, how both do, and when to halt. It is given only redacted text. */
export class Rollout {
  /** Why it has halted. */
  halt?: string;
  #timesStopped = 0;
  #slowMs = Number.POSITIVE_INFINITY;
  readonly #sides = { current: newSide(), candidate: newSide() };
  readonly #evidence = new Map(KINDS.map((kind) => [kind, new Evidence()]));
  readonly #examples: RolloutReport['examples'] = {};
  readonly #currentTimes: number[] = [];

  constructor(
    private rate: number,
    private readonly onHalt?: (why: string) => void,
  ) {}

  /** A rate of 0 also takes back the conversations that the candidate has. */
  setRate(rate: number): void {
    this.rate = rate;
    if (!rate) this.#timesStopped++;
  }

  /** `draw` is a random number from 0 to 1. Undefined while the candidate gets nothing. */
  assign(draw: number): Assignment | undefined {
    if (!this.rate) return undefined;
    const side = draw < this.rate ? 'candidate' : 'current';
    this.#sides[side].conversations++;
    return { side, share: this.rate, timesStopped: this.#timesStopped, faults: new Set() };
  }

  /** False once the candidate's conversations were taken back. Those of both sides then count no more. */
  isRunning({ timesStopped }: Assignment): boolean {
    return timesStopped === this.#timesStopped;
  }

  /** A call has ended. `usage` is given if it got a whole answer. */
  note(assignment: Assignment, ms: number, usage?: Usage, fault?: Fault): void {
    const side = this.#sides[assignment.side];
    side.calls++;
    const limit = this.#slowMs;
    if (fault) this.#weigh(assignment, fault);
    if (ms > limit)
      this.#weigh(assignment, { kind: 'slow', example: `${duration(ms)}, where the limit is ${duration(limit)}` });
    if (!usage) return;
    side.answers++;
    side.costs.add(ms, usage);
    if (assignment.side === 'current') this.#noteCurrentTime(ms, side.answers);
  }

  report(): RolloutReport {
    const [current, candidate] = [this.#sideReport('current'), this.#sideReport('candidate')];
    const none = candidate.answers ? undefined : 'the candidate answered nothing, so there is no evidence';
    const sizes = `${plural(candidate.conversations, 'conversation')} against ${current.conversations}`;
    const unhalted = current.answers
      ? `no significant difference so far, in ${sizes}`
      : 'the current model answered nothing, so there is no evidence';
    return {
      ok: !this.halt && !none && !!current.answers,
      verdict: this.halt ?? none ?? unhalted,
      rate: this.rate,
      isHalted: !!this.halt,
      current,
      candidate,
      examples: this.#examples,
    };
  }

  #sideReport(side: Side): SideReport {
    const { costs, ...counts } = this.#sides[side];
    const faults = Object.fromEntries([...this.#evidence].map(([kind, evidence]) => [kind, evidence[side]]));
    return { ...counts, faults: faults as SideReport['faults'], ...costs.figures() };
  }

  #noteCurrentTime(ms: number, answers: number): void {
    this.#currentTimes[(answers - 1) % SLOW.ofLast] = ms;
    if (answers % SLOW.every) return;
    const sorted = this.#currentTimes.toSorted((a, b) => a - b);
    this.#slowMs = rank(sorted, SLOW.share) * SLOW.times + SLOW.plusMs;
  }

  /** Once for each conversation, since its calls are not independent. */
  #weigh(assignment: Assignment, { kind, example }: Fault): void {
    const { side, share, faults } = assignment;
    if (faults.has(kind) || !this.isRunning(assignment)) return;
    faults.add(kind);
    const evidence = this.#evidence.get(kind) as Evidence;
    evidence.add(side, share);
    if (side === 'candidate') this.#examples[kind] ??= example;
    if (evidence.odds < HALTING_ODDS) return;
    const [own, other] = [this.#sides.candidate.conversations, this.#sides.current.conversations];
    this.halt = `halted: ${FAULTS[kind]} in ${evidence.candidate} of its ${plural(own, 'conversation')}, and in ${evidence.current} of the current model's ${other}`;
    this.setRate(0);
    this.onHalt?.(this.halt);
  }
}
