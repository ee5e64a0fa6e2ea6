import { LRUCache } from 'lru-cache';
import { shortHash } from '../../../core/digest.js';
import type { Reply, Request } from '../../../core/exchange.js';
import { sortedKeys, tryParse } from '../../../core/json.js';
import { isFromModel, type Step } from '../../../core/step.js';
import { answerOf, stepsOf } from '../../../dialects/conversation.js';
import { answerIdOf, previousAnswerOf } from '../../../dialects/kept-state.js';

const MOST_ANSWERS = 200_000;
const MOST_ALIKE = 1000;
/** A shorter answer, such as "Yes", says too little about whose it is, so what it answered counts too. */
const TELLING_LENGTH = 100;

/** It is the same for a model's turn as it was answered and as a client sends it back, which may respace its JSON. */
function keyOf(asked: Step | undefined, turn: Step[]): string {
  const texts = turn.flatMap(({ kind, text }) => (kind === 'assistant' ? text : []));
  const calls = turn.flatMap(({ kind, name, text }) =>
    kind === 'call' ? `${name} ${JSON.stringify(sortedKeys(tryParse(text || '{}') ?? text))}` : [],
  );
  const said = [texts.join('').replace(/\s+/g, ''), ...calls].join('\n');
  return shortHash(said.length < TELLING_LENGTH ? `${asked?.text}\n${said}` : said, 16);
}

/** The keys of the model's turns in a request, the last first. */
function* turnKeys(steps: Step[]): Generator<string> {
  for (let end = steps.length; end > 0; end--) {
    let start = end;
    while (start > 0 && isFromModel(steps[start - 1] as Step)) start--;
    if (start < end) yield keyOf(steps[start - 1], steps.slice(start, end));
    end = start;
  }
}

/**
 * Tells which conversation a live request belongs to: the one that got an answer which the request holds, or names by
 * its id. Any other request opens a new one, also if its prompt has made-up answers as examples.
 */
export class Conversations<T extends object> {
  #count = 0;
  /** Several conversations may have got the same answer. Each request that goes on from it takes the oldest. */
  readonly #byAnswer = new LRUCache<string, T[]>({ max: MOST_ANSWERS });

  /** `open` gets the number of the new conversation, from 0. */
  of(request: Request, open: (number: number) => T): T {
    const previous = previousAnswerOf(request);
    for (const key of previous ? [previous] : turnKeys(stepsOf(request))) {
      const alike = this.#byAnswer.get(key);
      if (alike) return (alike.length > 1 ? alike.shift() : alike[0]) as T;
    }
    return open(this.#count++);
  }

  /** Both are redacted, as the next request will be. */
  noteAnswer(conversation: T, request: Request, reply: Reply): void {
    const key = keyOf(stepsOf(request).at(-1), answerOf({ request, reply }).steps);
    for (const each of [key, answerIdOf({ request, reply }) ?? []].flat())
      this.#byAnswer.set(each, [...(this.#byAnswer.get(each) ?? []).slice(-MOST_ALIKE), conversation]);
  }
}
