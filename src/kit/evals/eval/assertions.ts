import { answerMatches } from '../../../testing/answer-checks.js';
import { type Budget, withinBudget } from '../../../testing/budget-check.js';
import { asTrajectory, type Checked, expectationText, show } from '../../../testing/expected.js';
import { handedOff } from '../../../testing/handoff-checks.js';
import { toolCalled, toolOrder } from '../../../testing/tool-checks.js';
import type { Trajectory } from '../../../trajectory/trajectory.js';

/** The assertions of the fixtures, as an eval file spells them. */
export interface Assertion {
  toolCalled?: string;
  with?: object;
  times?: number;
  toolNotCalled?: string;
  toolOrder?: string[];
  answerContains?: string;
  answerMatches?: object;
  handedOff?: string[];
  withinBudget?: Budget;
}

const contains = ({ answer }: Trajectory, text: string): Checked => ({
  pass: !!answer?.includes(text),
  claim: `the final answer {not}to contain ${show(text)}`,
  found: `The answer: ${show(answer)}`,
});

/** What does not hold. Throws for an assertion that cannot be made. */
export const brokenAssertions = (given: Trajectory, assertions: Assertion[]): string[] =>
  assertions.flatMap((each) => {
    const trajectory = asTrajectory(given);
    const wanted = [
      each.toolCalled && toolCalled(trajectory, each.toolCalled, { with: each.with, times: each.times }),
      each.toolOrder && toolOrder(trajectory, each.toolOrder),
      each.answerContains && contains(trajectory, each.answerContains),
      each.answerMatches && answerMatches(trajectory, each.answerMatches),
      each.handedOff && handedOff(trajectory, each.handedOff),
      each.withinBudget && withinBudget(trajectory, each.withinBudget),
    ];
    const unwanted = each.toolNotCalled ? toolCalled(trajectory, each.toolNotCalled) : undefined;
    return [
      ...wanted.flatMap((checked) => (checked && !checked.pass ? expectationText(checked, false) : [])),
      ...(unwanted?.pass ? [expectationText(unwanted, true)] : []),
    ];
  });
