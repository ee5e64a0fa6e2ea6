import type { Deviation, FindDeviations } from './deviations.js';
import type { Side } from './evidence.js';
import { isFailed, type Sample, type WholeAnswer } from './sample.js';

/**
 * One answer of each model to the same request, each held against a third answer, which is the current model's. If the
 * models are alike, either is as likely as the other to be the one that deviates.
 */
export type Pair = Record<Side, Deviation[]>;

export async function pairOf(find: FindDeviations, third: WholeAnswer, samples: Record<Side, Sample>): Promise<Pair> {
  return { current: await find(third, samples.current), candidate: await find(third, samples.candidate) };
}

/**
 * For live traffic, which has no recording to serve as the third answer. The current model is asked again only if the
 * two answers differ, since equal ones would deviate alike. `differences` are those between the two.
 */
export async function livePair(
  find: FindDeviations,
  samples: Record<Side, Sample>,
  askCurrent: () => Promise<Sample | undefined>,
): Promise<{ pair: Pair; third: WholeAnswer; differences: Deviation[] }> {
  const { current, candidate } = samples;
  if (isFailed(current)) {
    const third = isFailed(candidate) ? { steps: [] } : candidate;
    return { pair: await pairOf(find, third, samples), third, differences: [] };
  }
  const differences = await find(current, candidate);
  const third = differences.length && !isFailed(candidate) ? await askCurrent() : undefined;
  if (!third || isFailed(third)) return { pair: { current: [], candidate: differences }, third: current, differences };
  return { pair: await pairOf(find, third, samples), third, differences };
}
