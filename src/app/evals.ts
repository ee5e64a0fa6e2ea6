// Lets the control API and the fixtures call the kit's judge and baselines, each of which loads on first use.
import type * as Baselines from '../kit/evals/answers/baseline.js';
import type * as Judging from '../kit/evals/answers/judge-take.js';

export type { BaselineOptions, BaselineSource } from '../kit/evals/answers/baseline.js';
export type { Verdict } from '../kit/evals/answers/judge.js';
export type { JudgeRequest } from '../kit/evals/answers/judge-take.js';
export { isRubricFile, type Rubric } from '../kit/evals/answers/rubric.js';

export const judgeTake: typeof Judging.judgeTake = async (...args) =>
  (await import('../kit/evals/answers/judge-take.js')).judgeTake(...args);

export const baselineMatches: typeof Baselines.baselineMatches = async (...args) =>
  (await import('../kit/evals/answers/baseline.js')).baselineMatches(...args);
