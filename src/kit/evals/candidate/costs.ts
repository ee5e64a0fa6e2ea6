import type { Usage } from '../../../core/step.js';
import { duration, plural } from '../../../core/text.js';

/** A `serve` may run for weeks, so every list is capped. */
const MOST_TIMED = 10_000;
const MOST_REASONS = 100;

export interface CostSummary {
  medianMs: number;
  p95Ms: number;
  tokens: Usage;
}

/** The value under which this share of the sorted values lies. */
export const rank = (sorted: number[], share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;

/** The time and the tokens that one model's answers took. */
export class Costs {
  readonly #times: number[] = [];
  readonly #tokens: Usage = { input: 0, output: 0 };
  #count = 0;

  add(ms: number, { input, output }: Usage): void {
    this.#times[this.#count++ % MOST_TIMED] = ms;
    this.#tokens.input += input;
    this.#tokens.output += output;
  }

  figures(): CostSummary {
    const sorted = this.#times.toSorted((a, b) => a - b);
    return { medianMs: rank(sorted, 0.5), p95Ms: rank(sorted, 0.95), tokens: { ...this.#tokens } };
  }
}

export const costText = ({ medianMs, p95Ms, tokens }: CostSummary): string =>
  `median ${duration(medianMs)}, 95th percentile ${duration(p95Ms)}, ` +
  `${plural(tokens.input, 'token')} in and ${tokens.output.toLocaleString('en-US')} out`;

/** Counts how often each reason was given. */
export function countReason(reasons: Map<string, number>, reason: string): void {
  const key = reasons.has(reason) || reasons.size < MOST_REASONS ? reason : 'other reasons';
  reasons.set(key, (reasons.get(key) ?? 0) + 1);
}
