import type { Exchange, Redacted } from '../core/exchange.js';
import type { Take } from './take.js';
import type { Report } from './tally.js';

/** A take as a watcher sees it. It leaves out the journal, which holds replies as the client got them. */
export type WatchedTake = Pick<
  Take,
  'id' | 'cassette' | 'test' | 'options' | 'start' | 'result' | 'isAutomatic' | 'index' | 'cursors' | 'redactor'
>;

/** Redacts when it is called, so a watcher can put off that work. A later call also hides secrets learned meanwhile. */
export type ReadExchange = () => Redacted<Exchange>;

/** Told of what happens in a run. While no watcher has `exchanged`, exchanges cost nothing. */
export interface Watcher {
  opened?: (take: WatchedTake) => void;
  exchanged?: (take: WatchedTake, read: ReadExchange) => void;
  closed?: (take: WatchedTake, report: Report) => void;
}
