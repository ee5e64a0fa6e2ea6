import type { Outcome, Request } from '../core/exchange.js';
import type { Usage } from '../core/step.js';
import type { Redactor } from '../redact/redactor.js';

/** Counts every exchange, for metrics. Unlike a watcher it is always on, so it sees no body and must be cheap. */
export interface Meter {
  /** `redactor` is for the route, which a client can make up. */
  series(
    request: Pick<Request, 'method' | 'route'>,
    outcome: Outcome,
    redactor: Redactor,
  ): {
    add(ms: number, usage?: Usage): void;
    /** For the tokens of a call that no client made. */
    spend(usage: Usage): void;
  };
}
