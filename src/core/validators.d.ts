// Ajv compiles these from schemas/ into dist/validators/ at build time, so that no start pays for compiling.
import type { ValidateFunction } from 'ajv';

export const cassette: ValidateFunction;
export const config: ValidateFunction;
export const evals: ValidateFunction;
export const examples: ValidateFunction;
export const judging: ValidateFunction;
export const tests: ValidateFunction;
export const noise: ValidateFunction;
export const rubric: ValidateFunction;
export const run: ValidateFunction;
export const script: ValidateFunction;
export const take: ValidateFunction;
