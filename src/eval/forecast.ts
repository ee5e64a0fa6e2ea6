import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import type { Job } from './trials.js';

export interface Forecast {
  trials: number;
  calls: number;
  /** Trials whose number of calls only the command knows. */
  commands: number;
  recordedTokens: number;
  mostJudgeCalls: number;
  mostEmbeddingCalls: number;
}

export function forecastOf(jobs: Job[], hasEmbeddings: boolean): Forecast {
  const sum = (part: (of: Job['of']) => number): number => sumOf(jobs, ({ of }) => part(of));
  return {
    trials: jobs.length,
    calls: sum(({ cost }) => cost?.calls ?? 0),
    commands: sum(({ subject }) => +('command' in subject)),
    recordedTokens: sum(({ cost }) => cost?.tokens ?? 0),
    mostJudgeCalls: sum(({ rubric }) => +!!rubric),
    mostEmbeddingCalls: sum(({ diff }) => +(diff && hasEmbeddings)),
  };
}

export function forecastText({ calls, commands, recordedTokens, ...most }: Forecast): string {
  const tokens = recordedTokens ? ` (${plural(recordedTokens, 'token')} when recorded)` : '';
  const parts = [
    (calls || !commands) && `${plural(calls, 'live call')}${tokens}`,
    commands && `${plural(commands, 'run')} of a command, which decides how many calls it makes`,
    most.mostJudgeCalls && `up to ${plural(most.mostJudgeCalls, 'call')} to the judge`,
    most.mostEmbeddingCalls && `up to ${plural(most.mostEmbeddingCalls, 'call')} for embeddings`,
  ];
  return `It will make ${parts.filter(Boolean).join(', and ')}.`;
}
