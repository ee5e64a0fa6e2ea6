import type { Step } from '../../../core/step.js';
import type { Turn } from '../../../trajectory/turns.js';
import type { Subject } from './judge-prompt.js';

/** A subject as a person writes it: a text stands for one message. */
export type WrittenSubject = Partial<Record<keyof Subject, string | Step[]>>;

const stepsFrom = (kind: Step['kind'], said: string | Step[] | undefined): Step[] | undefined =>
  typeof said === 'string' ? [{ kind, text: said }] : said;

/** `rest` fills in the fields that are left out. */
export const writtenSubject = ({ conversation, answer, reference }: WrittenSubject, rest?: Subject): Subject => ({
  conversation: stepsFrom('user', conversation) ?? rest?.conversation ?? [],
  answer: stepsFrom('assistant', answer) ?? rest?.answer ?? [],
  reference: stepsFrom('assistant', reference),
});

/** A reply in which the model said nothing is shown as its raw body, which is not the model's. */
const spoken = ({ answer }: Turn): Step[] => answer.filter(({ kind, name }) => kind !== 'assistant' || name !== 'body');

/** A turn's answer, with all that led to it. */
export function subjectOf(turns: Turn[], turn: Turn): Subject {
  const parts = [turn.sent];
  for (let before = turns[turn.follows ?? -1]; before; before = turns[before.follows ?? -1])
    parts.push(spoken(before), before.sent);
  return { conversation: parts.reverse().flat(), answer: spoken(turn) };
}

/** The answered turns from which no other goes on: one for each conversation, and each fork of one. */
export function lastTurns(turns: Turn[]): Turn[] {
  const answered = turns.filter(({ kind, isAnswered }) => kind === 'model' && isAnswered);
  const followed = new Set(answered.map(({ follows }) => turns[follows ?? -1]));
  return answered.filter((turn) => !followed.has(turn));
}
