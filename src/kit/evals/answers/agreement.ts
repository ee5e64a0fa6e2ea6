/** A person's score and the judge's, for one dimension of one example. */
export type ScorePair = readonly [label: number, judged: number];

export interface Agreement {
  count: number;
  /** Shares from 0 to 1. */
  exact: number;
  withinOne: number;
  /** Cohen's kappa with quadratic weights. Null if both gave one and the same score throughout, as chance then explains all. */
  kappa: number | null;
  /** The judge's mean less the person's: above 0, the judge is the more lenient. */
  bias: number;
}

/** Undefined for no pairs. */
export function agreementOf(pairs: readonly ScorePair[]): Agreement | undefined {
  const count = pairs.length;
  if (!count) return undefined;
  const sum = (term: (label: number, judged: number) => number | boolean): number =>
    pairs.reduce((total, [label, judged]) => total + Number(term(label, judged)), 0);
  // The squared distance of every label from every judged score, in whole numbers so that 0 is exact.
  const byChance = count * sum((a, b) => a * a + b * b) - 2 * sum((a) => a) * sum((_, b) => b);
  return {
    count,
    exact: sum((a, b) => a === b) / count,
    withinOne: sum((a, b) => Math.abs(a - b) <= 1) / count,
    kappa: byChance ? 1 - (count * sum((a, b) => (a - b) ** 2)) / byChance : null,
    bias: sum((a, b) => b - a) / count,
  };
}
