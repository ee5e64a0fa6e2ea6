import { diffWordsWithSpace } from 'diff';
import { fenced, plain } from '../../../core/markdown.js';
import { sumOf } from '../../../core/sum.js';
import { clip, oneLine, plural } from '../../../core/text.js';
import type { AnswerDifference } from './compare.js';
import type { Diff, ThreadDiff } from './diff.js';

const LONGEST = 1500;
const CONTEXT = 80;
/** GitHub refuses a comment of more than 65,536 characters. */
const MARKDOWN_ROOM = 60_000;
const NO_MEANING = 'Wording was compared as text, which says nothing about meaning. To compare that, set a judge.';

const KEPT = 'not answered again';
const NOTHING_NEW = 'No new answer of a model was compared: both sides hold the same recordings. Record again first.';
const LEFT_BEHIND = 'Some conversations still have a model or system prompt that others gave up. Record them again.';
const HEADINGS: Record<Diff['verdict'], string> = {
  same: 'the new answers are the same',
  different: 'the answers differ',
  incomplete: 'not all answers could be compared',
};

const marked = (mark: string, text: string): string => clip(text || '(none)', LONGEST).replace(/^/gm, `${mark} `);

/** A word diff as git writes it, or both texts if they have little in common. */
export function changeText({ kind, before, after }: Omit<AnswerDifference, 'summary'>): string {
  const parts = kind === 'tools' ? undefined : diffWordsWithSpace(before, after, { maxEditLength: 400 });
  const kept = sumOf(parts ?? [], ({ added, removed, value }) => (added || removed ? 0 : value.length));
  if (!parts || kept < Math.max(before.length, after.length) / 2 || (kind === 'arguments' && kept < CONTEXT))
    return `${marked('-', before)}\n${marked('+', after)}`;
  const pieces = parts.map(({ added, removed, value }) => {
    if (added || removed) return added ? `{+${value}+}` : `[-${value}-]`;
    const own = [...value];
    return own.length > 3 * CONTEXT ? `${own.slice(0, CONTEXT).join('')} … ${own.slice(-CONTEXT).join('')}` : value;
  });
  return marked(' ', pieces.join(''));
}

export function totals({ counts, threads }: Diff): string {
  const reworded = threads.filter((each) => each.verdict === 'same' && each.reworded.length).length;
  const parts = Object.entries(counts)
    .filter(([, count]) => count)
    .map(
      ([name, count]) =>
        `${count} ${name === 'kept' ? KEPT : name}${name === 'same' && reworded ? ` (${reworded} in other words)` : ''}`,
    );
  return `${plural(threads.length, 'conversation')}: ${parts.join(', ')}`;
}

export const changedIn = ({ threads }: Diff): ThreadDiff[] =>
  threads.filter(({ verdict, isLeftBehind }) => isLeftBehind || (verdict !== 'same' && verdict !== 'kept'));
const labelOf = ({ verdict }: ThreadDiff): string => (verdict === 'kept' ? KEPT : verdict);
const filesOf = ({ before, after }: ThreadDiff): string => [...new Set([before, after])].filter(Boolean).join(' → ');

function caveat({ verdict, byMeaning, threads }: Diff): string[] {
  const hasWording = threads.some(({ differences }) => differences.some(({ kind }) => kind === 'wording'));
  const lines = !byMeaning && hasWording ? [NO_MEANING] : [];
  if (threads.some(({ isLeftBehind }) => isLeftBehind)) lines.push(LEFT_BEHIND);
  else if (verdict === 'incomplete') lines.push(NOTHING_NEW);
  return lines;
}

export function diffText(diff: Diff): string {
  const blocks = changedIn(diff).map((thread) =>
    [
      `✗ ${labelOf(thread)}  ${thread.title}`,
      ...[filesOf(thread), thread.notes.join('; ')].filter(Boolean).map((line) => `  ${oneLine(line)}`),
      ...thread.differences.map((each) => `  ${oneLine(each.summary)}\n${changeText(each).replace(/^/gm, '    ')}`),
      '',
    ].join('\n'),
  );
  return [...blocks, `${diff.verdict === 'same' ? '✓' : '✗'} ${totals(diff)}`, ...caveat(diff)].join('\n');
}

export function diffMarkdown(diff: Diff): string {
  const blocks = [`### Reprise: ${HEADINGS[diff.verdict]}`, totals(diff)];
  let [room, leftOut] = [MARKDOWN_ROOM, 0];
  for (const thread of changedIn(diff)) {
    const block = [
      `#### ${labelOf(thread)}: ${plain(thread.title)}`,
      `In ${plain([filesOf(thread), ...thread.notes].join('; '))}`,
      ...thread.differences.flatMap((each) => [`**${plain(each.summary.trim())}**`, fenced(changeText(each), 'diff')]),
    ].join('\n\n');
    if (block.length > room) leftOut++;
    else {
      blocks.push(block);
      room -= block.length + 2;
    }
  }
  if (leftOut) blocks.push(`${plural(leftOut, 'more is', 'more are')} left out. \`reprise diff\` shows all.`);
  return [...blocks, ...caveat(diff)].join('\n\n');
}
