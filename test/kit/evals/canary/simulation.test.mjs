import { expect, test } from 'vitest';
import { Rollout } from '../../../../src/kit/evals/canary/rollout.ts';
import { seeded, TURNS } from '../verdict/models.mjs';

const RUNS = Number(process.env.SIMULATED_RUNS ?? 20);
const CONVERSATIONS = process.env.SIMULATED_RUNS ? 10_000 : 3000;
const RATE = 0.05;
/** The share of calls with each fault, and the median time of an answer. */
const CURRENT = { error: 0.01, refusal: 0.005, brokenCall: 0.005, ms: 1000 };
const USAGE = { input: 1, output: 1 };

/** How many conversations the candidate had when it was halted. */
function haltedAfter(candidate, seed) {
  const random = seeded(seed);
  const rollout = new Rollout(RATE);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  for (let number = 0; number < CONVERSATIONS && !rollout.halt; number++) {
    const assignment = rollout.assign(random());
    const model = assignment.side === 'current' ? CURRENT : { ...CURRENT, ...candidate };
    for (let turn = 0; turn < TURNS; turn++) {
      const kind = ['error', 'refusal', 'brokenCall'].find((each) => random() < model[each]);
      const ms = model.ms * Math.exp(normal() / 2);
      rollout.note(assignment, ms, kind === 'error' ? undefined : USAGE, kind && { kind, example: '' });
    }
  }
  return rollout.halt ? rollout.report().candidate.conversations : Number.POSITIVE_INFINITY;
}

function simulate(candidate) {
  const sorted = Array.from({ length: RUNS }, (_, seed) => haltedAfter(candidate, seed)).sort((a, b) => a - b);
  const result = {
    halted: sorted.filter(Number.isFinite).length / RUNS,
    median: sorted[RUNS >> 1],
    p90: sorted[Math.floor(RUNS * 0.9)],
  };
  if (process.env.SIMULATED_RUNS) console.log(expect.getState().currentTestName, result);
  return result;
}

test('a candidate that is as good is hardly ever halted', () => expect(simulate({}).halted).toBeLessThanOrEqual(0.01));

test.each([
  ['every call fails', { error: 1 }, 12],
  ['20% of its calls fail', { error: 0.2 }, 25],
  ['it refuses 8% of its calls', { refusal: 0.08 }, 50],
  ['10% of its tool calls are broken', { brokenCall: 0.1 }, 40],
  ['it takes twice as long', { ms: 2000 }, 40],
])('if %s, it is halted soon', (_, candidate, conversations) => {
  const { halted, median } = simulate(candidate);
  expect(halted).toBeGreaterThanOrEqual(0.9);
  expect(median).toBeLessThanOrEqual(conversations);
});
