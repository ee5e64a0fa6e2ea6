import type { Request } from '../core/exchange.js';
import { textAt } from '../core/json.js';

/** How the system prompt of Reprise's own judge begins. */
export const JUDGE_OPENING = "You are Reprise's judge.";

const PLACES = [
  ['system'],
  ['system', 0, 'text'],
  ['systemInstruction', 'parts', 0, 'text'],
  ['messages', 0, 'content'],
];

/** Marks the embeddings of a baseline check, whose body is like any other's. It is stored, and not sent upstream. */
export const JUDGING_HEADER = 'x-reprise-judging';

/** A call that weighs an answer is recorded beside an agent's, but is no part of what the agent did. */
export const isJudging = ({ headers, body }: Request): boolean =>
  JUDGING_HEADER in headers || PLACES.some((place) => textAt(body, ...place)?.startsWith(JUDGE_OPENING));
