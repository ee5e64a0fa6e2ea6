import { isDeepStrictEqual } from 'node:util';
import type { Exchange, Reply } from '../core/exchange.js';
import type { Usage } from '../core/step.js';
import { sumOf } from '../core/sum.js';
import { dialectOf } from '../dialects/choose.js';
import { isJudging } from '../dialects/judging.js';
import type { Redactor } from '../redact/redactor.js';
import { callsOf, type ToolCall } from './calls.js';
import { type Handoff, handoffsOf } from './handoffs.js';
import { type SnapshotContext, snapshotOf } from './snapshot.js';
import { type Turn, turnsOf } from './turns.js';
import { unreadIn } from './unread.js';

/** What was sent and answered in a take. It is plain JSON. */
export interface Trajectory {
  /** Every request, in the order in which they came. */
  turns: Turn[];
  calls: ToolCall[];
  handoffs: Handoff[];
  /** The text of the model's last reply, unless that was an error or a call still to be run. */
  answer: string | null;
  /** The sum of what the replies report. */
  tokens: Usage;
  /** A text that is the same on every machine and in every replay. */
  snapshot: string;
  /** Requests that may be a model's and cannot be read. If there are any, only `turns` is complete. */
  unread: string[];
}

function finalAnswer(turns: Turn[]): string | null {
  const last = turns.findLast(({ kind }) => kind === 'model');
  if (!last?.isAnswered) return null;
  // Text before a call only announces it. But Gemini's text is one step, on both sides of a tool that it ran itself.
  const lastCall = last.answer.findLastIndex(({ kind }) => kind === 'call');
  const end = last.answer.at(-1);
  const closing = end?.kind === 'result' && !end.isInline ? last.answer : last.answer.slice(lastCall + 1);
  const texts = closing.filter(({ kind, name }) => kind === 'assistant' && !name).map(({ text }) => text);
  return texts.join('') || null;
}

/** `ignored` are routes that have no model behind them. */
export function trajectoryOf(
  journal: readonly Exchange[],
  redactor: Redactor,
  context: SnapshotContext,
  ignored: readonly string[] = [],
): Trajectory {
  const retries = journal.filter(({ retryOf }) => retryOf !== undefined);
  const wasRetried = (first: Exchange): boolean =>
    retries.some(
      (retry) =>
        retry !== first && retry.retryOf === first.startedAt && isDeepStrictEqual(retry.request, first.request),
    );
  const exchanges = journal
    .filter(({ request }) => !isJudging(request))
    .toSorted((a, b) => a.startedAt - b.startedAt)
    .map((exchange) => {
      const { request, reply, status, outcome } = exchange;
      const isLost = exchange.isCut || wasRetried(exchange);
      const none: Reply = { status, headers: {}, framing: 'whole', frames: [], times: [] };
      // A secret may have become known since the request came.
      return {
        request: redactor.request(request),
        outcome,
        isLost,
        reply: reply ? redactor.reply(reply, request) : none,
      };
    });
  const turns = turnsOf(exchanges);
  const calls = callsOf(turns);
  const sum = (side: keyof Usage): number => sumOf(turns, ({ tokens }) => tokens?.[side] ?? 0);
  const ids = new Set<string>();
  // What a rule ignores may differ in the next run.
  const stripped = exchanges.map((exchange) => {
    const { request } = exchange;
    const rest = context.rules.strip(request.body);
    const body = context.rules.scoped?.masked(request, rest, dialectOf(request), (id) => ids.add(id)) ?? rest;
    return body === exchange.request.body ? exchange : { ...exchange, request: { ...exchange.request, body } };
  });
  const steady = stripped.some((each, index) => each !== exchanges[index]) ? turnsOf(stripped) : turns;
  return {
    turns,
    calls,
    handoffs: handoffsOf({ turns, calls }),
    answer: finalAnswer(turns),
    tokens: { input: sum('input'), output: sum('output') },
    snapshot: snapshotOf(steady, steady === turns ? calls : callsOf(steady), context, ids),
    unread: unreadIn(exchanges, turns, ignored),
  };
}
