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

/** A judge's call is recorded beside an agent's, but is no part of what the agent did. */
export const isJudging = ({ body }: Request): boolean =>
  PLACES.some((place) => textAt(body, ...place)?.startsWith(JUDGE_OPENING));
