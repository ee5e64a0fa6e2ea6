import type { Reply, Request, ToldResult } from '../core/exchange.js';
import type { Side } from '../match/comparison.js';
import type { Match } from './cursors.js';

/** Where a request stands relative to the turn of a fork. Before it nothing goes live, and from it on all that can. */
export type ForkStage = 'before' | 'at' | 'after';

/** What a fork needs of a take. The take's part in the shared cassette has the same `id`. */
export interface ForkedTake {
  id: string;
  index: { cassette: string };
  cursors: { uses: ReadonlyMap<string, number> };
  recorder: { own: ReadonlySet<string> };
}

/** How `reprise fork` takes part in a take. */
export interface Fork {
  /**
   * Gives `at` only once in a run. Undefined leaves the request to the take's mode. `http` is an HTTP request, which
   * may be the turn although it has no recording.
   */
  stageOf(take: ForkedTake, match?: Match, http?: { asked: Side }): ForkStage | undefined;
  hasBegunIn(take: ForkedTake): boolean;
  /** The reply that stands for the model's at the turn, if the user has given one. */
  replyTo(asked: Side): Reply | undefined;
  /** What the model is to be told in place of a request's tool results. */
  toldIn(request: Request): ToldResult[];
}
