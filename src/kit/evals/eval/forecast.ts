import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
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
}

export function forecastOf(jobs: TrialJob[], hasEmbeddings: boolean): Forecast {
  const sum = (part: (of: TrialJob['of']) => number, some = jobs): number => sumOf(some, ({ of }) => part(of));
  const cost = (unit: 'calls' | 'tokens', some: TrialJob[]): number => sum((of) => of.cost?.[unit] ?? 0, some);
  const requests = jobs.filter(({ of }) => 'request' in of.subject);
  const commands = jobs.filter(({ of }) => 'command' in of.subject);
  return {
    trials: jobs.length,
    calls: cost('calls', requests),
    recordedTokens: cost('tokens', requests),
    commands: commands.length,
    commandCalls: cost('calls', commands),
    commandTokens: cost('tokens', commands),
    mostJudgeCalls: sum(({ rubric }) => +!!rubric),
    mostEmbeddingCalls: sum(({ diff }) => +(diff && hasEmbeddings)),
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
  ];
  return `It will make ${parts.filter(Boolean).join(', and ')}.`;
}
