/** A share with its 95% confidence interval, each from 0 to 1. */
export interface Interval {
  rate: number;
  low: number;
  high: number;
}

const Z_95 = 1.959963984540054;

/** Wilson's score interval, which holds for few trials and for rates near 0 or 1. No trials leave every rate open. */
export function wilson(passes: number, trials: number): Interval {
  if (!trials) return { rate: 0, low: 0, high: 1 };
  const rate = passes / trials;
  const weight = Z_95 ** 2 / trials;
  const centre = (rate + weight / 2) / (1 + weight);
  const margin = Math.sqrt(weight * rate * (1 - rate) + weight ** 2 / 4) / (1 + weight);
  return { rate, low: passes ? centre - margin : 0, high: passes < trials ? centre + margin : 1 };
}
