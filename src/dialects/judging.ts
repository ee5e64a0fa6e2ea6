import type { Request } from '../core/exchange.js';
import { textAt } from '../core/json.js';
import { APIS } from './apis.js';

/** How the system prompt of Reprise's own judge begins. */
export const JUDGE_OPENING = "You are Reprise's judge.";

const PROMPT_PATHS = APIS.flatMap(({ judge }) => (judge ? [judge.promptAt] : []));

/** Marks the embeddings of a baseline check, whose body is like any other's. It is stored, and not sent upstream. */
export const JUDGING_HEADER = 'x-reprise-judging';

/** A judge's calls are recorded in the agent's cassette, but are no part of its trajectory. */
export const isJudging = ({ headers, body }: Request): boolean =>
  JUDGING_HEADER in headers || PROMPT_PATHS.some((path) => textAt(body, ...path)?.startsWith(JUDGE_OPENING));
