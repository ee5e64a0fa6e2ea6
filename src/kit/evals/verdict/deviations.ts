// The ways in which an answer can be off. Each is weighed apart, so that a model's free wording cannot hide a wrong id.
import { at, isObject, sortedKeys, tryParse } from '../../../core/json.js';
import { clip } from '../../../core/text.js';
import { type AnswerDifference, compareAnswers } from '../answers/compare.js';
import { changedFact } from '../answers/facts/index.js';
import type { CompareMeaning } from '../answers/meaning.js';
import { sharedWords } from '../answers/similar-texts.js';
import { declines, isFailed, type Sample, type WholeAnswer } from './sample.js';

/** The gravest first, with their words in a report. */
export const KINDS = {
  error: 'an error',
  refusal: 'a refusal',
  tools: 'other tools',
  arguments: 'other arguments',
  finish: 'another ending',
  facts: 'other facts',
  subject: 'a very different text',
  wording: 'other wording',
};
export type Kind = keyof typeof KINDS;

export interface Deviation {
  kind: Kind;
  /** The kind, or for JSON one field of it, as in `refund has other arguments: order_id`. */
  aspect: string;
  summary: string;
  before: string;
  after: string;
}

/** Texts are unrelated under this cosine or, with no embeddings, if they share less than this part of their words. */
const [UNRELATED, FEW_WORDS] = [0.5, 0.2];
const LONGEST_KEPT = 4000;

/** The top-level fields in which two JSON objects differ. */
function changedFields(before: string, after: string): string[] {
  const [old, now] = [tryParse(before), tryParse(after)];
  if (!isObject(old) || !isObject(now)) return [];
  const textOf = (side: typeof old, key: string): string => JSON.stringify(sortedKeys(at(side, key) ?? null));
  return Object.keys({ ...old, ...now }).filter((key) => textOf(old, key) !== textOf(now, key));
}

function kindsOfText({ before, after, similarity }: AnswerDifference): Kind[] {
  if (!before || !after) return ['subject'];
  const isUnrelated = similarity === undefined ? sharedWords(before, after) < FEW_WORDS : similarity < UNRELATED;
  const kinds: (Kind | false)[] = [!!changedFact(before, after)?.isCertain && 'facts', isUnrelated && 'subject'];
  return [...kinds.filter((kind) => kind !== false), 'wording'];
}

function split(difference: AnswerDifference): Deviation[] {
  const { kind, summary } = difference;
  const texts = { summary, before: clip(difference.before, LONGEST_KEPT), after: clip(difference.after, LONGEST_KEPT) };
  if (kind === 'tools' || kind === 'finish') return [{ kind, aspect: kind, ...texts }];
  const fields = changedFields(difference.before, difference.after).map((field) => `${summary}: ${clip(field, 60)}`);
  if (kind !== 'arguments' && !fields.length)
    return kindsOfText(difference).map((own) => ({
      kind: own,
      aspect: own,
      ...texts,
      ...(own !== 'wording' && { summary: KINDS[own] }),
    }));
  const own = kind === 'arguments' ? kind : 'facts';
  return (fields.length ? fields : [summary]).map((aspect) => ({ kind: own, aspect, ...texts, summary: aspect }));
}

/** How `sample` is off from `reference`. It is given only redacted text. */
export type FindDeviations = (reference: WholeAnswer, sample: Sample) => Promise<Deviation[]>;

export const deviationFinder =
  (meaning?: CompareMeaning): FindDeviations =>
  async (reference, sample) => {
    const only = (kind: Kind, after: string): Deviation[] => {
      const before = reference.steps.map(({ name, text }) => (name ? `${name} ${text}` : text)).join('\n');
      const texts = { before: clip(before, LONGEST_KEPT), after: clip(after, LONGEST_KEPT) };
      return [{ kind, aspect: kind, summary: KINDS[kind], ...texts }];
    };
    if (isFailed(sample)) return only(sample.failure, sample.message);
    if (declines(sample) && !declines(reference))
      return only('refusal', sample.steps.at(-1)?.text ?? `it ended with "${sample.finish}"`);
    const finish: [string?, string?] = [reference.finish, sample.finish];
    const { differences } = await compareAnswers(reference.steps, sample.steps, { meaning, finish });
    return differences.flatMap(split);
  };
