/** How many times as often as the current model the candidate may be at fault. Each is one hypothesis. */
const RATIOS = [2, 4, 16, 256];
/** The weight of "it was worse from the start". The rest is spread over later starts, so a decline is noticed too. */
const FROM_START = 0.8;

/**
 * Weighs faults of one kind as they come: is the candidate's share of them more than chance explains?
 *
 * `odds` is a mixture of likelihood ratios. If the models are alike, the chance that it ever reaches N is at most 1/N
 * (Ville's inequality), however often it is looked at, and whenever the sampling stops.
 */
export class Evidence {
  candidate = 0;
  current = 0;
  #ratios = RATIOS.map(() => 0);

  get odds(): number {
    return this.#ratios.reduce((sum, each) => sum + each, 0) / RATIOS.length;
  }

  /** `share` is the chance that the fault would be the candidate's if the models were alike. */
  add(side: Side, share = 0.5): void {
    const earlier = this.candidate + this.current;
    const weight = earlier ? (1 - FROM_START) / (earlier * (earlier + 1)) : FROM_START;
    this[side]++;
    this.#ratios = RATIOS.map((ratio, index) => {
      const factor = (side === 'candidate' ? ratio : 1) / (share * ratio + 1 - share);
      return ((this.#ratios[index] as number) + weight) * factor;
    });
  }
}

export const SIDES = ['current', 'candidate'] as const;
export type Side = (typeof SIDES)[number];
