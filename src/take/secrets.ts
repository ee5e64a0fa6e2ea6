import type { Json } from '../core/json.js';
import type { Redactor } from '../redact/redactor.js';

/**
 * The credentials that one take has seen. A redactor never changes, so that it can remember what it has redacted:
 * each new credential gives another one.
 */
export class TakeSecrets {
  #redactor: Redactor;

  /** `redactor` is the run's, which knows the secrets of the environment. */
  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** Hides all that is known so far. */
  get redactor(): Redactor {
    return this.#redactor;
  }

  add(secret: string): void {
    this.#redactor = this.#redactor.knowing(secret);
  }

  /** Adds the credentials that a request body carries in its own fields, such as `api_key`. */
  addFieldsOf(body: Json): void {
    this.#redactor = this.#redactor.knowingFieldsOf(body);
  }

  /** Adds what a request has added before, with no new look at it. False unless this take knows `before` or `after`. */
  repeatStep(before: Redactor, after: Redactor): boolean {
    if (this.#redactor === before) this.#redactor = after;
    return this.#redactor === after;
  }
}
