import { clip, percent, plural } from '../../../core/text.js';
import { type Interval, wilson } from '../answers/statistics.js';
import { type CostSummary, Costs, countReason } from '../candidate/costs.js';
import { type ComparisonVerdict, ModelComparison, type Question } from '../verdict/comparison.js';
import type { Deviation } from '../verdict/deviations.js';

const MOST_KEPT = 100;

export interface Gate {
  /** The least share of conversations with only equal answers. Without it, the comparison decides. */
  share?: number;
  /** The least number of conversations. */
  conversations: number;
}

export interface Disagreement {
  cassette: string;
  /** The last thing that the model was told. */
  asked: string;
  differences: Deviation[];
}

export interface ShadowReport {
  ok: boolean;
  /** Why the gate is passed or not. */
  verdict: string;
  model: string;
  gate: Gate;
  comparison: ComparisonVerdict;
  /** Live generations, in the sample or not. */
  seen: number;
  mirrored: number;
  same: number;
  different: number;
  failed: number;
  /** The share of conversations with only equal answers. */
  agreement: Interval;
  current: CostSummary;
  candidate: CostSummary;
  /** Counts by reason. */
  skipped: Record<string, number>;
  errors: Record<string, number>;
  disagreements: Disagreement[];
}

/** Rounded down, so that a share under the gate never reads as the gate. */
export const rateText = (share: number): string => percent(Math.floor(share * 1000 + 1e-9) / 1000);

/** How the candidate has done so far. It is given only redacted text. */
export class Score<Q extends Question> {
  seen = 0;
  readonly comparison = new ModelComparison<Q>();
  readonly current = new Costs();
  readonly candidate = new Costs();
  readonly #counts = { same: 0, different: 0, failed: 0 };
  readonly #conversations = { all: 0, differing: 0 };
  /** Whether each conversation has had only equal answers. */
  readonly #agrees = new WeakMap<object, boolean>();
  readonly #skipped = new Map<string, number>();
  readonly #errors = new Map<string, number>();
  readonly #disagreements: Disagreement[] = [];

  skip(reason: string): void {
    countReason(this.#skipped, reason);
  }

  fail({ conversation }: Question, reason: string): void {
    this.#count(conversation, 'failed');
    countReason(this.#errors, clip(reason, 300));
  }

  compared({ conversation, name, asked }: Question, differences: Deviation[]): void {
    this.#count(conversation, differences.length ? 'different' : 'same');
    if (!differences.length || this.#disagreements.length >= MOST_KEPT) return;
    // One text may differ in several ways, of which the gravest comes first.
    const distinct = differences.filter(({ after }, index) => after !== differences[index - 1]?.after);
    this.#disagreements.push({ cassette: name, asked: clip(asked, 200), differences: distinct });
  }

  report(model: string, gate: Gate): ShadowReport {
    const { same, different, failed } = this.#counts;
    const { all, differing } = this.#conversations;
    const agreement = wilson(all - differing, all);
    const comparison = this.comparison.verdict(gate.conversations);
    const [ok, verdict] = this.#verdict(gate, agreement.rate, comparison);
    return {
      ok,
      verdict,
      model,
      gate,
      comparison,
      seen: this.seen,
      mirrored: same + different + failed,
      ...this.#counts,
      agreement,
      current: this.current.figures(),
      candidate: this.candidate.figures(),
      skipped: Object.fromEntries(this.#skipped),
      errors: Object.fromEntries(this.#errors),
      disagreements: this.#disagreements,
    };
  }

  #verdict({ share, conversations }: Gate, rate: number, comparison: ComparisonVerdict): [ok: boolean, why: string] {
    const { all } = this.#conversations;
    if (!this.seen)
      return [false, 'no generation went live, so there is no evidence; use --mode passthrough or record'];
    if (!all) return [false, 'no answers were compared, so there is no evidence'];
    if (share === undefined) return [comparison.status === 'passed', comparison.reason];
    const agreed = `${rateText(rate)} of ${plural(all, 'conversation')} had only equal answers`;
    if (rate < share) return [false, `${agreed}, which is under --shadow-gate ${percent(share)}`];
    if (all < conversations) return [false, `too few samples: ${agreed}, and ${conversations} are needed`];
    return [true, `${agreed}, which passes --shadow-gate ${percent(share)}`];
  }

  #count(conversation: object, result: 'same' | 'different' | 'failed'): void {
    this.#counts[result]++;
    const hasAgreed = this.#agrees.get(conversation);
    if (hasAgreed === undefined) this.#conversations.all++;
    if (hasAgreed !== false && result !== 'same') this.#conversations.differing++;
    this.#agrees.set(conversation, hasAgreed !== false && result === 'same');
  }
}
