export const SCORES = [0, 1, 2, 3, 4, 5] as const;

export interface Dimension {
  question: string;
  /** What each score means. The two ends must be described. */
  scale: { 0: string; 1?: string; 2?: string; 3?: string; 4?: string; 5: string };
  passAt?: number;
}

/** As `schemas/rubric.schema.json` describes it. */
export interface Rubric {
  instructions?: string;
  needsReference?: boolean;
  /** The lowest score that passes, in each dimension that has none of its own. */
  passAt?: number;
  temperature?: number;
  dimensions: Record<string, Dimension>;
}

export const passMark = (rubric: Rubric, dimension: string): number =>
  rubric.dimensions[dimension]?.passAt ?? rubric.passAt ?? 4;

export const isRubricFile = (given: string): boolean => /[./\\]/.test(given);
