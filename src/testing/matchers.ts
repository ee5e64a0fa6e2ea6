import { type BaselineOptions, type BaselineSource, baselineMatches } from '../app/evals.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { answerMatches, snapshotMatches } from './answer-checks.js';
import { withinBudget } from './budget-check.js';
import { asTrajectory, type Checked, expectationText } from './expected.js';
import { followsHierarchy, handedOff } from './handoff-checks.js';
import { toolCalled, toolOrder, toolResultSent } from './tool-checks.js';

/** A runner shows the message of a passing check only under `.not`, so that message is negated. */
const resultOf = (checked: Checked): { pass: boolean; message(): string } => ({
  pass: checked.pass,
  message: () => expectationText(checked, checked.pass),
});

function matcher<A extends unknown[]>(check: (trajectory: Trajectory, ...rest: A) => Checked) {
  return (received: unknown, ...rest: A) => resultOf(check(asTrajectory(received), ...rest));
}

/** For `expect.extend` in Vitest and Jest. */
export const matchers = {
  toHaveCalledTool: matcher(toolCalled),
  toHaveCalledToolsInOrder: matcher(toolOrder),
  toHaveSentToolResult: matcher(toolResultSent),
  toHaveAnswerMatching: matcher(answerMatches),
  toBeWithinBudget: matcher(withinBudget),
  toHaveHandedOff: matcher(handedOff),
  toFollowHierarchy: matcher(followsHierarchy),
  toMatchTrajectory: matcher(snapshotMatches),
  async toMatchBaseline(received: unknown, file: string, options?: BaselineOptions) {
    return resultOf(await baselineMatches(received as BaselineSource, file, options));
  },
};

/** The matchers as `expect(trajectory)` has them. A runner's own `Matchers` interface extends this. */
export type RepriseMatchers<R = void> = {
  [Name in keyof typeof matchers]: (typeof matchers)[Name] extends (received: unknown, ...rest: infer A) => infer Result
    ? (...rest: A) => Result extends Promise<unknown> ? Promise<void> : R
    : never;
};
