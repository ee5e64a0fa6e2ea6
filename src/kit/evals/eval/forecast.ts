import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
import { MOST_FURTHER_PAIRS } from '../verdict/settle.js';
import type { EvalPlan } from './plan.js';
import type { TrialJob } from './trials.js';

export interface Forecast {
  trials: number;
  /** Those that Reprise sends itself. */
  calls: number;
  recordedTokens: number;
  /** Trials whose number of calls only the command knows. */
  commands: number;
  /** What those trials took when recorded, as far as they have a cassette. */
  commandCalls: number;
  commandTokens: number;
  mostJudgeCalls: number;
  mostEmbeddingCalls: number;
  /** For settling a doubt between two models. */
  mostFurtherCalls: number;
}

export function forecastOf(jobs: TrialJob[], { embeddings, judge }: EvalPlan): Forecast {
  const sum = (part: (of: TrialJob['of']) => number, some = jobs): number => sumOf(some, ({ of }) => part(of));
  const cost = (unit: 'calls' | 'tokens', some: TrialJob[]): number =>
    sum((of) => (of.cost?.[unit] ?? 0) * (of.current ? 2 : 1), some);
  const requests = jobs.filter(({ of }) => 'request' in of.subject);
  const commands = jobs.filter(({ of }) => 'command' in of.subject);
  const comparisons = sum(({ diff, current }) => +diff + +!!current);
  return {
    trials: jobs.length,
    calls: cost('calls', requests),
    recordedTokens: cost('tokens', requests),
    commands: commands.length,
    commandCalls: cost('calls', commands),
    commandTokens: cost('tokens', commands),
    mostJudgeCalls: sum(({ rubric }) => +!!rubric) + (judge ? comparisons : 0),
    mostEmbeddingCalls: embeddings ? comparisons : 0,
    mostFurtherCalls: jobs.some(({ of }) => of.current) ? 2 * MOST_FURTHER_PAIRS : 0,
  };
}

function whenRecorded(calls: number, tokens: number): string {
  const amounts = [calls && plural(calls, 'call'), tokens && plural(tokens, 'token')].filter(Boolean);
  return amounts.length ? ` (${amounts.join(' and ')} when recorded)` : '';
}

export function forecastText({
  calls,
  recordedTokens,
  commands,
  commandCalls,
  commandTokens,
  ...most
}: Forecast): string {
  const parts = [
    (calls || !commands) && `${plural(calls, 'live call')}${whenRecorded(0, recordedTokens)}`,
    commands &&
      `${plural(commands, 'run')} of a command, which decides how many calls it makes${whenRecorded(commandCalls, commandTokens)}`,
    most.mostJudgeCalls && `up to ${plural(most.mostJudgeCalls, 'call')} to the judge`,
    most.mostEmbeddingCalls && `up to ${plural(most.mostEmbeddingCalls, 'call')} for embeddings`,
    most.mostFurtherCalls && `up to ${plural(most.mostFurtherCalls, 'call')} more where only the candidate differs`,
  ];
  return `It will make ${parts.filter(Boolean).join(', and ')}.`;
}
