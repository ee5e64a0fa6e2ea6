import type { Usage } from '../../../core/step.js';
import { clip, percent, plural } from '../../../core/text.js';
import type { AnswerDifference } from '../answers/compare.js';
import { type Interval, wilson } from '../answers/statistics.js';

/** A `serve` may run for weeks, so every list is capped. */
const MOST_KEPT = 100;
const MOST_TIMED = 10_000;

export interface Gate {
  /** The least share of equal answers. */
  share: number;
  /** The least number of mirrored requests. */
  requests: number;
}

export interface Cost extends Usage {
  ms: number;
}

export interface Disagreement {
  cassette: string;
  /** The last thing that the model was told. */
  asked: string;
  differences: AnswerDifference[];
}

interface CostSummary {
  medianMs: number;
  p95Ms: number;
  tokens: Usage;
}

export interface ShadowReport {
  ok: boolean;
  /** Why the gate is passed or not. */
  verdict: string;
  model: string;
  gate: Gate;
  /** Live generations, in the sample or not. */
  seen: number;
  mirrored: number;
  same: number;
  different: number;
  failed: number;
  /** `same` out of `mirrored`. */
  agreement: Interval;
  current: CostSummary;
  candidate: CostSummary;
  /** Counts by reason. */
  skipped: Record<string, number>;
  errors: Record<string, number>;
  disagreements: Disagreement[];
}

class Costs {
  readonly #times: number[] = [];
  readonly #tokens: Usage = { input: 0, output: 0 };
  #count = 0;

  add({ ms, input, output }: Cost): void {
    this.#times[this.#count++ % MOST_TIMED] = ms;
    this.#tokens.input += input;
    this.#tokens.output += output;
  }

  figures(): CostSummary {
    const sorted = this.#times.toSorted((a, b) => a - b);
    const rank = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
    return { medianMs: rank(0.5), p95Ms: rank(0.95), tokens: { ...this.#tokens } };
  }
}

function count(reasons: Map<string, number>, reason: string): void {
  const key = reasons.has(reason) || reasons.size < MOST_KEPT ? reason : 'other reasons';
  reasons.set(key, (reasons.get(key) ?? 0) + 1);
}

/** Rounded down, so that a share under the gate never reads as the gate. */
export const rateText = (share: number): string => percent(Math.floor(share * 1000 + 1e-9) / 1000);

/** How the candidate has done so far. It is given only redacted text. */
export class Score {
  seen = 0;
  readonly current = new Costs();
  readonly candidate = new Costs();
  readonly #counts = { same: 0, different: 0, failed: 0 };
  readonly #skipped = new Map<string, number>();
  readonly #errors = new Map<string, number>();
  readonly #disagreements: Disagreement[] = [];

  skip(reason: string): void {
    count(this.#skipped, reason);
  }

  fail(reason: string): void {
    this.#counts.failed++;
    count(this.#errors, clip(reason, 300));
  }

  compared({ cassette, asked, differences }: Disagreement): void {
    this.#counts[differences.length ? 'different' : 'same']++;
    if (!differences.length || this.#disagreements.length >= MOST_KEPT) return;
    this.#disagreements.push({
      cassette,
      asked: clip(asked, 200),
      differences: differences.map((each) => ({
        ...each,
        before: clip(each.before, 4000),
        after: clip(each.after, 4000),
      })),
    });
  }

  report(model: string, gate: Gate): ShadowReport {
    const { same, different, failed } = this.#counts;
    const mirrored = same + different + failed;
    const agreement = wilson(same, mirrored);
    const objections: [boolean, string][] = [
      [!this.seen, 'no generation went live, so there is no evidence; use --mode passthrough or record'],
      [!(same + different), 'no answers were compared, so there is no evidence'],
      [agreement.rate < gate.share, `${rateText(agreement.rate)} is under --shadow-gate ${percent(gate.share)}`],
      [mirrored < gate.requests, `too little evidence: --shadow-min asks for ${plural(gate.requests, 'request')}`],
    ];
    const objection = objections.find(([applies]) => applies)?.[1];
    return {
      ok: !objection,
      verdict: objection ?? `it passes the gate of ${percent(gate.share)}`,
      model,
      gate,
      seen: this.seen,
      mirrored,
      ...this.#counts,
      agreement,
      current: this.current.figures(),
      candidate: this.candidate.figures(),
      skipped: Object.fromEntries(this.#skipped),
      errors: Object.fromEntries(this.#errors),
      disagreements: this.#disagreements,
    };
  }
}
