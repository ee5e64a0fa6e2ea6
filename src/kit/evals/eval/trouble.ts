import type { ClientExchange } from '../../../app/post-through.js';
import { type Headers, targetOf } from '../../../core/exchange.js';
import { textAt, tryParse } from '../../../core/json.js';
import { clip, oneLine } from '../../../core/text.js';
import { dialectOf, isGeneration } from '../../../dialects/choose.js';
import { answerOf } from '../../../dialects/conversation.js';
import { isRefusal } from '../../../dialects/failure.js';
import { StreamWatch } from '../../../dialects/stream-watch.js';
import { failureIn, replyFault } from '../../../transports/http/reply-fault.js';

/** Why an exchange holds no answer of the model. */
export interface CallFailure {
  message: string;
  /** Another try may succeed. */
  mayPass: boolean;
  /** No other call will succeed either. */
  isFatal?: boolean;
  /** `--max-live` stopped it. */
  isBudget?: boolean;
  waitMs?: number;
  /** Absent if the provider was not reached. */
  status?: number;
  /** The provider refused the request itself, as a content filter does. */
  isRefusal?: boolean;
}

const FATAL: ClientExchange['code'][] = ['dummy_key', 'no_credentials', 'max_live', 'unknown_route'];

/** `retry-after` is seconds or a date. OpenAI and Azure add `retry-after-ms`. */
export function retryAfter(headers: Headers, now: number): number | undefined {
  const text = headers['retry-after']?.trim() ?? '';
  const waits = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^-?[\d.]+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

export function troubleOf({ request, reply, status, outcome, code }: ClientExchange): CallFailure | undefined {
  const target = targetOf({ ...request, query: '' });
  if (!reply) {
    const isFatal = FATAL.includes(code);
    return {
      message: `${target} failed [${code}]`,
      mayPass: code === 'upstream_failed',
      isFatal,
      isBudget: code === 'max_live',
    };
  }
  const text = reply.frames.join('');
  const said = clip(oneLine(textAt(tryParse(text), 'error', 'message') ?? text), 200);
  const facts = { status, isRefusal: isRefusal(failureIn(reply)) };
  if (status >= 300) {
    const mayPass = status >= 500 || [408, 409, 429].includes(status);
    const waitMs = mayPass ? retryAfter(reply.headers, Date.now()) : undefined;
    return { message: `${target} answered ${status}: ${said}`, mayPass, isFatal: status === 401, waitMs, ...facts };
  }
  const dialect = dialectOf(request);
  const fault = replyFault(reply, StreamWatch.of(request, reply), outcome !== 'failed');
  if (fault) return { message: `${target}: ${fault}`, mayPass: true, ...facts };
  const { steps, finish, usage } = answerOf({ request, reply });
  const isAnswer = !isGeneration(dialect) || steps.length || finish || usage.input || /tokens/i.test(request.path);
  return isAnswer ? undefined : { message: `${target} gave no answer of a model: ${said}`, mayPass: false, ...facts };
}
