import { isObject, type Json } from '../core/json.js';
import { fullTextOf } from './full-text.js';

/** Providers' words for one ending. A call shows in the steps, and some providers end it with a plain stop. */
const ENDINGS: [string, RegExp][] = [
  ['stop', /^(?:stop|end_turn|stop_sequence|completed?|tool[_-]calls?|tool_use|function_call|requires_action)$/i],
  ['length', /^(?:length|max_tokens|max_output_tokens|incomplete)$/i],
  ['refusal', /^(?:refusal|content[_-]filter(?:ed)?|safety|guardrail_intervened)$/i],
];
export const endingOf = (finish: string): string => ENDINGS.find(([, words]) => words.test(finish))?.[0] ?? finish;

/** What Bedrock's own models, Together and Hugging Face say when all went well. */
const isOrdinary = (reason: string): boolean =>
  endingOf(reason) === 'stop' || /^(?:finish|endoftext|eos(?:_token)?|none|stop_criteria_met)$/i.test(reason);

/**
 * How a reply ended, in words, unless that was in the ordinary way. `details` are further reasons, or reports such as a
 * guardrail's trace.
 */
export function unusualEnding(finish: string | undefined, details: Json[] = []): string | undefined {
  if (finish && isOrdinary(finish)) return undefined;
  const reasons = [...new Set([finish, ...details].filter((each) => typeof each === 'string'))].filter(
    (reason) => reason && !isOrdinary(reason),
  );
  const last = reasons.at(-1);
  if (!last) return undefined;
  // `incomplete` alone does not say why.
  const isCut = endingOf(last) === 'length' && last !== 'incomplete';
  if (isCut) return `cut off at the token limit (${last})`;
  return fullTextOf([reasons.join(': '), ...details.filter(isObject)]);
}
