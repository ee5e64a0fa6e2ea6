import path from 'node:path';
import { clip, duration, oneLine, plural, shellWords } from '../core/text.js';
import { type RunHead, type RunRecord, type TestTakes, type Totals, testsOf, tokensOf } from './run-record.js';

/** The figures of `reprise runs trend`. `live` counts exchanges, and `spent` their tokens. */
export interface Figures {
  tests: number;
  failed: number;
  missed: number;
  live: number;
  tokens: number;
  spent: number;
  ms: number;
}

/** Shortens the absolute paths that begin a runner's command line, which would push its filters out of sight. */
export function wholeCommand({ command, kind }: RunHead): string {
  const words = command.map((word, index) => (index < 2 && path.isAbsolute(word) ? path.basename(word) : word));
  return oneLine(shellWords(words) || kind);
}

export const commandText = (run: RunHead): string => clip(wholeCommand(run), 80);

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

const rankOf = ({ verdict }: TestTakes): number => Number(verdict !== 'failed') + Number(verdict === 'passed');

export const failingFirst = (run: RunRecord): TestTakes[] =>
  [...testsOf(run).values()].sort((one, other) => rankOf(one) - rankOf(other));

export const outcomesText = ({ counts }: Totals): string =>
  Object.entries(counts)
    .flatMap(([outcome, count]) => (count ? `${count} ${outcome}` : []))
    .join(', ') || 'no requests';

/** As in `2 replayed in 40 ms, in replay mode`, then `detail`, then the tokens. */
export const totalsText = (run: RunRecord, detail: string): string =>
  `${outcomesText(run)} in ${duration(run.ms)}, in ${run.mode} mode${detail}. ` +
  `Spent ${plural(run.tokens.live, 'token')}, saved ${plural(run.tokens.saved, 'token')}.`;

/** A test's result, exchanges, tokens and time, for a table. */
export function testCells({ verdict, last, takes }: TestTakes): string[] {
  const result = takes.length > 1 ? `${verdict} (try ${takes.length})` : verdict;
  return [result, outcomesText(last), `${tokensOf(last)}`, duration(last.ms)];
}
