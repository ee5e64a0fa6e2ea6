import { messageOf } from '../../../core/error.js';
import { clip, firstDifference, oneLine } from '../../../core/text.js';
import { answerOf, stepsOf } from '../../../dialects/conversation.js';
import type { Trial } from '../../../history/evals.js';
import { compareAnswers } from '../answers/compare.js';
import { judge } from '../answers/judge.js';
import { meaningComparer } from '../answers/meaning.js';
import { brokenAssertions } from './assertions.js';
import type { LiveRunner } from './live.js';
import { isCandidatesFault, type ModelPairs } from './model-pairs.js';
import type { EvalCase, EvalPlan } from './plan.js';
import type { CallFailure } from './trouble.js';

export interface TrialJob {
  of: EvalCase;
  number: number;
}

/** An error is no result: it is not kept, and `--resume` tries that trial again. */
export type TrialResult = Trial | { key: string; error: string };

const reasonOf = ({ summary, before, after }: Record<'summary' | 'before' | 'after', string>): string =>
  [summary, ...firstDifference(before, after)].map(oneLine).join('\n');

/** Why the trial failed, or nothing if it passed. The checks that cost nothing come first. */
async function faultOf({ of, number }: TrialJob, plan: EvalPlan, live: LiveRunner): Promise<string | undefined> {
  const { subject, reference, rubric } = of;
  const counts = (failure: CallFailure): boolean => !!failure.isRefusal || (!!plan.model && isCandidatesFault(failure));
  const { exchanges, trajectory, exitCode, trouble, miss } = await ('request' in subject
    ? live.send(subject.request, counts)
    : live.run(subject.command, { REPRISE_TRIAL: `${number}` }, subject.cassette));
  if (trouble) return trouble.message;
  if (miss) return miss;
  if (exitCode) return `the command exited with ${exitCode}`;
  const [broken] = brokenAssertions(trajectory, of.assertions);
  if (broken) return broken;

  const turns = trajectory.turns.map(({ kind, isAnswered }) => kind === 'model' && isAnswered);
  const said = exchanges.flatMap(({ request, reply }, index) => (reply && turns[index] ? { request, reply } : []));
  const last = said.at(-1);
  const answer = said.flatMap((each) => answerOf(each).steps);
  if (of.diff && reference) {
    const { differences } = await compareAnswers(reference.steps, answer, {
      meaning: meaningComparer(live.post, plan),
      finish: [reference.finish, last && answerOf(last).finish],
    });
    const [first] = differences;
    if (first) return reasonOf(first);
  }
  if (!rubric || !plan.judge) return undefined;
  if (!last) return 'no model answered';
  const { passed, scores } = await judge(live.post, plan.judge, rubric, {
    conversation: stepsOf(last.request),
    answer: answerOf(last).steps,
    reference: reference?.steps,
  });
  const lines = Object.entries(scores).map(
    ([name, { score, reason }]) => `${name} ${score}: ${oneLine(clip(reason, 200))}`,
  );
  return passed ? undefined : ['the judge scored it too low', ...lines].join('\n');
}

/** Each case gets its first trial before any gets its second, so that a budget is spread over all. */
export function jobsOf({ cases, trials }: EvalPlan, done: Trial[]): TrialJob[] {
  const had = new Set(done.map(({ key, number }) => `${key} ${number}`));
  const all = Array.from({ length: trials }, (_, index) => cases.map((of) => ({ of, number: index + 1 })));
  return all.flat().filter(({ of, number }) => !had.has(`${of.key} ${number}`));
}

export async function runTrial(
  job: TrialJob,
  plan: EvalPlan,
  live: LiveRunner,
  pairs: ModelPairs,
): Promise<TrialResult> {
  const { key, current } = job.of;
  try {
    const pair = current && (await pairs.ask(job.of));
    const reason = pair ? pair.candidate.map(reasonOf)[0] : await faultOf(job, plan, live);
    return { key, number: job.number, passed: reason === undefined, reason, pair };
  } catch (error) {
    return { key, error: messageOf(error) };
  }
}
