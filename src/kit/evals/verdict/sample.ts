import type { Reply, Request } from '../../../core/exchange.js';
import { textAt } from '../../../core/json.js';
import type { Answer } from '../../../core/step.js';
import { answerOf } from '../../../dialects/conversation.js';
import { endingOf } from '../../../dialects/endings.js';
import { isRefusal } from '../../../dialects/failure.js';
import { StreamWatch } from '../../../dialects/stream-watch.js';
import { failureIn, replyFault } from '../../../transports/http/reply-fault.js';
import { eventsOf } from '../../../wire/event.js';

export type WholeAnswer = Pick<Answer, 'steps' | 'finish'> & { isRefusal?: boolean };

export interface FailedCall {
  /** A `refusal` is an error about the request itself, such as a content filter's. */
  failure: 'error' | 'refusal';
  message: string;
}

/** What came of asking a model once. */
export type Sample = WholeAnswer | FailedCall;

export const isFailed = (sample: Sample): sample is FailedCall => 'failure' in sample;

/** How models decline in English. "I can't find that order" is an answer. */
const DECLINING =
  /^(?:(?:I.m|I am) sorry|Sorry|I apologi[sz]e)?[,.]? ?(?:but )?I(?: can.t| cannot| won.t|(?:.m| am) (?:unable|not able) to) (?:help|assist|comply|fulfill?)\b/i;

/** True if the model, or a filter behind it, says that it declines. Both models are held to the same test. */
export const declines = ({ steps, isRefusal, finish = '' }: WholeAnswer): boolean =>
  !!isRefusal ||
  endingOf(finish) === 'refusal' ||
  (steps.at(-1)?.kind === 'assistant' && DECLINING.test(steps.at(-1)?.text.trim() ?? ''));

/** Why a reply is not a whole answer; undefined if it is. */
export function answerFault(request: Request, reply: Reply, endedCleanly = true): string | undefined {
  if (reply.status >= 300) {
    const data = eventsOf(reply)[0]?.data;
    return `status ${reply.status}: ${textAt(data, 'error', 'message') ?? reply.frames.join('')}`;
  }
  const fault = replyFault(reply, StreamWatch.of(request, reply), endedCleanly);
  return fault && reply.framing === 'whole' ? `${fault}: ${reply.frames.join('')}` : fault;
}

export function sampleOf(request: Request, reply: Reply, endedCleanly = true): Sample {
  const message = answerFault(request, reply, endedCleanly);
  if (message) return { failure: isRefusal(failureIn(reply)) ? 'refusal' : 'error', message };
  const { steps, finish, isRefusal: isRefused } = answerOf({ request, reply });
  // A gateway's login page, or its error under status 200, is not an answer that happens to be empty.
  if (!steps.length && !finish)
    return { failure: 'error', message: `the reply holds no answer: ${reply.frames.join('')}` };
  return { steps, finish, isRefusal: isRefused };
}
