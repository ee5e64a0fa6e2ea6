import { isDeepStrictEqual } from 'node:util';
import type { Step } from '../../../core/step.js';
import { clip } from '../../../core/text.js';
import { type AnswerComparison, type CompareOptions, compareAnswers } from './compare.js';
import { isOneRecording, openingOf, pairThreads, type ThreadPair } from './diff-pairs.js';
import { steadySteps, type Thread } from './diff-threads.js';

export interface ThreadDiff extends Omit<AnswerComparison, 'verdict'> {
  /** `kept`: both sides hold the same recording, which says nothing about today's answer. */
  verdict: 'same' | 'different' | 'added' | 'removed' | 'kept';
  /** The start of what was asked. */
  title: string;
  /** The files. */
  before?: string;
  after?: string;
  /** What changed in the requests. That may explain a difference, but is none. */
  notes: string[];
  /** For a kept one: others have been recorded again with another model or system prompt than it has. */
  isLeftBehind?: boolean;
}

export interface Diff {
  verdict: 'same' | 'different' | 'incomplete';
  /** False if wording was compared only as text. */
  byMeaning: boolean;
  counts: Record<ThreadDiff['verdict'], number>;
  threads: ThreadDiff[];
}

type DiffOptions = Omit<CompareOptions, 'finish'>;

const INPUTS: [Step['kind'], string][] = [
  ['system', 'the system prompt changed'],
  ['user', 'the prompt changed'],
  ['result', 'tool results changed'],
];

function titleOf({ kind, steps }: Thread): string {
  const { name, text = '' } = openingOf(steps).at(-1) ?? {};
  const parts = [kind !== 'model' && kind, name, text.trimStart().slice(0, 1000)].filter(Boolean);
  return clip(parts.join(' ').replace(/\s+/g, ' ').trim(), 80) || kind;
}

async function diffPair([old, now]: ThreadPair, options: DiffOptions): Promise<ThreadDiff> {
  const head = { title: titleOf((now ?? old) as Thread), before: old?.file, after: now?.file };
  if (!old || !now) return { verdict: old ? 'removed' : 'added', ...head, notes: [], differences: [], reworded: [] };
  const [a, b] = [steadySteps(old, now), steadySteps(now, old)];
  const said = (steps: Step[], of: Step['kind']): string[] =>
    steps.filter(({ kind }) => kind === of).map(({ text }) => text);
  const notes = [
    ...(old.models.join() === now.models.join() ? [] : [`model ${old.models.join(', ')} → ${now.models.join(', ')}`]),
    ...(old.tools.join() === now.tools.join() ? [] : ['other tools are offered']),
    ...INPUTS.flatMap(([kind, note]) => (isDeepStrictEqual(said(a, kind), said(b, kind)) ? [] : [note])),
  ];
  // Only a model has more than one way to say a thing.
  const meaning = now.kind === 'model' ? options.meaning : undefined;
  const comparison = await compareAnswers(a, b, { meaning, finish: [old.finish, now.finish] });
  const isKept = comparison.verdict === 'same' && isOneRecording([old, now]);
  return { ...head, notes, ...comparison, ...(isKept && { verdict: 'kept' }) };
}

/** Its models and system prompts. */
const setupOf = (thread: Thread): string[] => [
  ...thread.models,
  ...steadySteps(thread).flatMap(({ kind, text }) => (kind === 'system' ? text : [])),
];

/** The models and system prompts that a conversation has given up. */
function givenUp([old, now]: ThreadPair): string[] {
  if (!old || !now || isOneRecording([old, now])) return [];
  const present = setupOf(now);
  return setupOf(old).filter((each) => !present.includes(each));
}

export async function diffThreads(before: Thread[], after: Thread[], options: DiffOptions = {}): Promise<Diff> {
  const threads: ThreadDiff[] = [];
  const counts = { same: 0, different: 0, added: 0, removed: 0, kept: 0 };
  const pairs = pairThreads(before, after);
  const former = new Set(pairs.flatMap(givenUp));
  const ofModels = new Set<ThreadDiff['verdict']>();
  for (const pair of pairs) {
    const diff = await diffPair(pair, options);
    const [, now] = pair;
    if (diff.verdict === 'kept' && now && setupOf(now).some((each) => former.has(each))) diff.isLeftBehind = true;
    if (now?.kind === 'model') ofModels.add(diff.verdict);
    threads.push(diff);
    counts[diff.verdict]++;
  }
  const isNothingNew = ofModels.size ? !ofModels.has('same') : counts.kept > 0 && !counts.same;
  const ifAlike = isNothingNew || threads.some(({ isLeftBehind }) => isLeftBehind) ? 'incomplete' : 'same';
  const verdict = counts.different || counts.added || counts.removed ? 'different' : ifAlike;
  return { verdict, byMeaning: !!options.meaning, counts, threads };
}
