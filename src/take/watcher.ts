import type { Exchange, Redacted } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import { sumOf } from '../core/sum.js';
import type { Redactor } from '../redact/redactor.js';
import type { Take } from './take.js';
import type { Report } from './tally.js';

function sizeOf(value: Json): number {
  if (typeof value === 'string') return value.length;
  return typeof value === 'object' && value !== null ? sumOf(Object.values(value), sizeOf) : 8;
}

/** A take as a watcher sees it. It leaves out the journal, which holds replies as the client got them. */
export type WatchedTake = Pick<
  Take,
  'id' | 'cassette' | 'test' | 'options' | 'start' | 'result' | 'isAutomatic' | 'index' | 'cursors' | 'redactor'
>;

/** An exchange that can only be read redacted. The work is done on reading, so a watcher can put it off or skip it. */
export class WatchedExchange {
  readonly #exchange: Exchange;
  readonly #redactor: Redactor;

  constructor(exchange: Exchange, redactor: Redactor) {
    this.#exchange = exchange;
    this.#redactor = redactor;
  }

  /** A later call also hides the secrets that the run has learned meanwhile. */
  read(): Redacted<Exchange> {
    return this.#redactor.exchange(this.#exchange);
  }

  /** True if one is the other at an earlier time, when it was in flight. */
  isSameCall(other: WatchedExchange): boolean {
    const [own, others] = [this.#exchange, other.#exchange];
    return own.request === others.request && own.startedAt === others.startedAt;
  }

  /** About how much memory it holds, in characters. */
  size(): number {
    const { request, reply } = this.#exchange;
    return sizeOf(request.body) + sizeOf(reply?.frames ?? []);
  }
}

/** Told of what happens in a run. While no watcher has `exchanged`, exchanges cost nothing. */
export interface Watcher {
  opened?: (take: WatchedTake) => void;
  exchanged?: (take: WatchedTake, exchange: WatchedExchange) => void;
  closed?: (take: WatchedTake, report: Report) => void;
}
