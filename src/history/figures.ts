import path from 'node:path';
import { clip, oneLine, shellWords } from '../core/text.js';
import type { Figures } from '../core/viewer-api.js';
import { type RunRecord, type Tries, testsOf, tokensOf } from './run-record.js';

/** A runner's own command line begins with long paths, which would push its filters out of sight. */
export function commandText({ command, kind }: RunRecord): string {
  const words = command.map((word, index) => (index < 2 && path.isAbsolute(word) ? path.basename(word) : word));
  return clip(oneLine(shellWords(words) || kind), 80);
}

export function figuresOf(run: RunRecord): Figures {
  const tests = [...testsOf(run).values()];
  return {
    tests: tests.length,
    failed: tests.filter(({ verdict }) => verdict === 'failed').length,
    missed: run.counts.missed,
    live: run.counts.recorded + run.counts.forwarded,
    tokens: tokensOf(run),
    spent: run.tokens.live,
    ms: run.ms,
  };
}

export const troubledFirst = (run: RunRecord): Tries[] =>
  [...testsOf(run).values()].sort(
    (one, other) => Number(one.verdict === 'passed') - Number(other.verdict === 'passed'),
  );

/** Oldest first, of `runs` that are newest first. */
export const endedRuns = (runs: RunRecord[]): RunRecord[] =>
  runs.filter(({ status }) => status === 'passed' || status === 'failed').reverse();
