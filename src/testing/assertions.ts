import { AssertionError } from 'node:assert';
import { type BaselineOptions, type BaselineSource, baselineMatches } from '../app/evals.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { answerMatches, snapshotMatches } from './answer-checks.js';
import { costOf as cost, type Prices, withinBudget } from './budget-check.js';
import { asTrajectory, type Checked, expectationText } from './expected.js';
import { followsHierarchy, handedOff } from './handoff-checks.js';
import { type CallFilter, toolCalled, toolOrder, toolResultSent } from './tool-checks.js';

export type { BaselineOptions } from '../app/evals.js';
export type { McpCall, ToolCall } from '../trajectory/calls.js';
export type { Handoff, HandoffOptions } from '../trajectory/handoffs.js';
export type { Trajectory } from '../trajectory/trajectory.js';
export type { Turn } from '../trajectory/turns.js';
export type { AnswerOptions } from './answer-checks.js';
export type { Budget, Prices } from './budget-check.js';
export type { Hierarchy, HierarchyOptions } from './handoff-checks.js';
export { matchers, type RepriseMatchers } from './matchers.js';
export type { CallFilter, CallOptions, OrderedCall } from './tool-checks.js';

function assertion<A extends unknown[]>(
  check: (trajectory: Trajectory, ...rest: A) => Checked,
  isNegated = false,
): (trajectory: Trajectory, ...rest: A) => void {
  return function assert(trajectory, ...rest) {
    const checked = check(asTrajectory(trajectory), ...rest);
    if (checked.pass === isNegated)
      throw new AssertionError({ message: expectationText(checked, isNegated), stackStartFn: assert });
  };
}

/** @example assertToolCalled(trajectory, 'lookup_coupon', { with: { code: 'SAVE10' }, times: 1 }) */
export const assertToolCalled = assertion(toolCalled);
/** @example assertToolNotCalled(trajectory, 'refund') */
export const assertToolNotCalled = assertion<[name: string, filter?: CallFilter]>(toolCalled, true);
/** @example assertToolOrder(trajectory, ['lookup_coupon', 'apply_coupon']) */
export const assertToolOrder = assertion(toolOrder);
/** @example assertToolResultSent(trajectory, 'lookup_coupon', { percent: 10 }) */
export const assertToolResultSent = assertion(toolResultSent);
/** @example assertAnswerMatches(trajectory, { type: 'object', required: ['total'] }) */
export const assertAnswerMatches = assertion(answerMatches);
/** @example assertWithinBudget(trajectory, { turns: 3, cost: 0.01, prices }) */
export const assertWithinBudget = assertion(withinBudget);
/** @example assertHandedOff(trajectory, ['billing', 'refunds']) */
export const assertHandedOff = assertion(handedOff);
/** @example assertFollowsHierarchy(trajectory, { triage: ['billing'], billing: ['refunds'] }) */
export const assertFollowsHierarchy = assertion(followsHierarchy);
/** @example assertSnapshot(trajectory, readFileSync('checkout.txt', 'utf8')) */
export const assertSnapshot = assertion(snapshotMatches);

/** @example await assertBaseline(reprise, 'baselines/checkout.json') */
export async function assertBaseline(take: BaselineSource, file: string, options?: BaselineOptions): Promise<void> {
  const checked = await baselineMatches(take, file, options);
  if (!checked.pass) throw new AssertionError({ message: expectationText(checked, false) });
}

/** What the take's calls cost, or did when they were recorded. Throws if any of that is unknown. */
export const costOf = (trajectory: Trajectory, prices: Prices): number => cost(asTrajectory(trajectory), prices);
