import { diffArrays } from 'diff';
import { sortedKeys } from '../../../core/json.js';
import type { Step } from '../../../core/step.js';
import { endingOf } from '../../../dialects/endings.js';
import type { CompareMeaning } from './meaning.js';

export interface AnswerDifference {
  /** `tools`, `arguments` and `finish` are structure. `wording` claims nothing about meaning. */
  kind: 'tools' | 'arguments' | 'finish' | 'wording' | 'fact' | 'meaning';
  /** One line for a person. It may quote recorded text. */
  summary: string;
  before: string;
  after: string;
  similarity?: number;
}

export interface AnswerComparison {
  verdict: 'same' | 'different';
  differences: AnswerDifference[];
  /** Texts in other words that passed as the same. */
  reworded: { before: string; after: string; similarity?: number }[];
  /** The lowest cosine, if any texts were embedded. */
  similarity?: number;
}

export interface CompareOptions {
  meaning?: CompareMeaning;
  /** Why each answer ended, in its provider's words. */
  finish?: [string?, string?];
}

/** JSON with sorted keys and no spaces, or nothing if the text is not a JSON object or list. */
function canonical(text: string): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const data = JSON.parse(text);
    // Parsing rounds a long number, so two that differ could come out equal.
    return /[:[,]\s*-?[\d.]{16}/.test(text) ? text.trim() : JSON.stringify(sortedKeys(data));
  } catch {
    return undefined;
  }
}

const argumentsOf = (call: Step): string => canonical(call.text.trim() || '{}') ?? call.text;

function compareCalls(before: Step[], after: Step[]): AnswerDifference[] {
  const isCall = ({ kind }: Step): boolean => kind === 'call';
  const [old, now] = [before.filter(isCall), after.filter(isCall)];
  const names = (calls: Step[]): string[] => calls.map((call) => call.name ?? '');
  const differences: AnswerDifference[] = [];
  const changes = diffArrays(names(old), names(now));
  if (changes.some((change) => change.added || change.removed)) {
    const reordered = names(old).sort().join() === names(now).sort().join();
    const summary = reordered ? 'the tools are called in another order' : 'other tools are called';
    differences.push({ kind: 'tools', summary, before: names(old).join(' → '), after: names(now).join(' → ') });
  }
  let [left, right] = [0, 0];
  for (const { added, removed, value } of changes) {
    for (const name of value) {
      const [was, is] = [added ? undefined : old[left++], removed ? undefined : now[right++]];
      if (!was || !is || argumentsOf(was) === argumentsOf(is)) continue;
      const summary = `${name} has other arguments`;
      differences.push({ kind: 'arguments', summary, before: argumentsOf(was), after: argumentsOf(is) });
    }
  }
  return differences;
}

/** What the model said in reply to each user message. Reasoning is not part of an answer. */
function textsOf(steps: Step[]): string[] {
  const texts: string[][] = [[]];
  let answered = false;
  for (const { kind, text } of steps) {
    if (kind === 'user' && answered) texts.push([]);
    if (kind === 'assistant') texts.at(-1)?.push(text);
    if (kind !== 'system' && kind !== 'result') answered = kind !== 'user';
  }
  return texts.map((parts) => parts.join('\n').trim());
}

const squeezed = (text: string): string => text.normalize().replace(/(?<=\S)\s+/g, ' ');

/** Structure first, then wording. With no `meaning`, any other wording is a difference. */
export async function compareAnswers(
  before: Step[],
  after: Step[],
  { meaning, finish = [] }: CompareOptions = {},
): Promise<AnswerComparison> {
  const differences = compareCalls(before, after);
  const [ended, ends] = finish;
  if (ended && ends && endingOf(ended) !== endingOf(ends))
    differences.push({ kind: 'finish', summary: 'it ends in another way', before: ended, after: ends });

  const reworded: AnswerComparison['reworded'] = [];
  const cosines: number[] = [];
  const [old, now] = [textsOf(before), textsOf(after)];
  for (let index = 0; index < Math.max(old.length, now.length); index++) {
    const texts = { before: old[index] ?? '', after: now[index] ?? '' };
    const [was, is] = [canonical(texts.before), canonical(texts.after)];
    if (squeezed(texts.before) === squeezed(texts.after) && !was) continue;
    if (was || is) {
      if (was !== is) differences.push({ kind: 'fact', summary: 'the JSON answer differs', ...texts });
    } else if (!texts.before || !texts.after) {
      differences.push({ kind: 'wording', summary: texts.after ? 'a text is new' : 'a text is gone', ...texts });
    } else if (!meaning) {
      differences.push({ kind: 'wording', summary: 'the wording differs', ...texts });
    } else {
      const { similarity, difference } = await meaning(texts.before, texts.after);
      if (similarity !== undefined) cosines.push(similarity);
      if (difference) differences.push({ ...difference, ...texts, similarity });
      else reworded.push({ ...texts, similarity });
    }
  }
  const similarity = cosines.length ? Math.min(...cosines) : undefined;
  return { verdict: differences.length ? 'different' : 'same', differences, reworded, similarity };
}
