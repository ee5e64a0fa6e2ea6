import type { Watcher } from '../take/studio.js';
import type { Take } from '../take/take.js';
import type { Cause, Report } from '../take/tally.js';

/** What one test did in one run, retries included. Without a fixture, all that used one cassette count as one test. */
export interface Pass {
  name: string;
  isTest: boolean;
  cassette: string;
  failed: boolean;
  /** True if a test of this name began although one had passed or was running, which no retry explains. */
  hasTwin: boolean;
  used: Set<string>;
  causes: Cause[];
  errors: string[];
  /** The tests that had ended when it began, in order, and those that ran at the same time. */
  before: Set<string>;
  during: Set<string>;
}

export const emptyPass = (name: string, cassette: string, isTest = false): Pass => ({
  ...{ name, cassette, isTest, failed: false, hasTwin: false, causes: [], errors: [] },
  ...{ used: new Set(), before: new Set(), during: new Set() },
});

/** Gathers the passes of one run. */
export class PassWatcher implements Watcher {
  readonly passes = new Map<string, Pass>();
  readonly #open = new Map<Take, Pass>();
  readonly #ended = new Set<string>();

  opened(take: Take): void {
    const { test, index } = take;
    const name = test ? `${test.file} > ${test.title}` : `cassette "${index.cassette}"`;
    const earlier = this.passes.get(name);
    const pass = earlier ?? emptyPass(name, index.cassette, !!test);
    this.passes.set(name, pass);
    if (test) {
      if (!earlier) pass.before = new Set(this.#ended);
      else if (!earlier.failed && earlier.cassette === index.cassette) pass.hasTwin = true;
      for (const other of this.#open.values()) {
        if (!other.isTest || other === pass) continue;
        other.during.add(name);
        pass.during.add(other.name);
      }
    }
    this.#open.set(take, pass);
  }

  closed(take: Take, { ok, causes, errors }: Report): void {
    const pass = this.#open.get(take);
    if (!pass) return;
    this.#open.delete(take);
    if (pass.isTest) this.#ended.add(pass.name);
    pass.failed ||= !ok || take.result === 'failed';
    pass.causes.push(...causes);
    pass.errors.push(...errors);
    // Which test happens to use the shared cassette is meant not to matter.
    for (const key of take.cursors.uses.keys()) if (key.startsWith(`${take.index.cassette}/`)) pass.used.add(key);
  }
}
