// What `reprise fork` prints at its end: where the two cassettes part, or why there is no fork.
import { abridged } from '../../core/text.js';
import type { Store } from '../../store/store.js';
import type { Report } from '../../take/tally.js';
import { diffThreads } from '../evals/answers/diff.js';
import { inStore } from '../evals/answers/diff-sources.js';
import { changeText, diffText } from '../evals/answers/diff-text.js';
import type { ForkedRun } from './forked-run.js';
import type { ForkPlan } from './plan.js';

const MOST_NAMED = 8;

/**
 * A fork is meant to go live and to leave recordings unused, and it drops none from the original. Its misses are not
 * kept for `reprise accept`.
 */
export function forkSummary(report: Report): Report {
  const causes = report.causes.map((cause) => ({ ...cause, repairs: [] }));
  return { ...report, causes, wentLive: [], unused: [], unusedIn: [], droppedFrom: [] };
}

function whyNotSaved({ source, turn }: ForkPlan, { report, visited }: ForkedRun): string {
  if (report) return `Turn ${turn.number} got no new answer that could be saved`;
  if (visited.has(source)) return `The run never reached turn ${turn.number} of "${source}"`;
  const others = visited.size ? ` (only ${abridged([...visited], MOST_NAMED).join(', ')})` : '';
  return `The run never reached turn ${turn.number}, as no request came to "${source}"${others}`;
}

/** A diff of answers only notes that a tool's result has changed. */
function substituteLines({ substitute }: ForkPlan): string[] {
  if (!substitute) return [];
  const { name = 'a tool', text: before } = substitute.replaced;
  const change = changeText({ kind: 'tools', before, after: substitute.text });
  return [`  the result of ${name}`, change.replace(/^/gm, '    ')];
}

export async function forkEnding(
  store: Store,
  plan: ForkPlan,
  forked: ForkedRun,
): Promise<{ text: string; isWhole: boolean }> {
  const { source, target, turn } = plan;
  const { report, isSaved } = forked;
  if (!report || !isSaved)
    return { text: `✗ ${whyNotSaved(plan, forked)}, so "${target}" was not saved.`, isWhole: false };
  const isWhole = !report.counts.missed && !report.unrecorded.length;
  const diff = await diffThreads(inStore(store, [source], source), inStore(store, [target], target));
  const lines = [
    `"${target}" parts from "${source}" at turn ${turn.number}.`,
    ...substituteLines(plan),
    '',
    diffText(diff),
    '',
    isWhole
      ? `✓ Saved the fork. Read it with: reprise show ${target}`
      : `✗ Saved the fork, but some of its requests got no answer, and will miss on replay. To try again, add --force.`,
  ];
  return { text: lines.join('\n'), isWhole };
}
