import type { Cause, Report } from '../../take/tally.js';
import type { WatchedTake, Watcher } from '../../take/watcher.js';

/** Names in order. */
type Names = Iterable<string> & { has(name: string): boolean };

/** The names that `places` has now, in order. A view, because a copy for each test would take quadratic memory. */
function soFar(places: Map<string, number>): Names {
  const { size } = places;
  return {
    has: (name) => (places.get(name) ?? size) < size,
    [Symbol.iterator]: () => [...places.keys()].slice(0, size).values(),
  };
}

/** What one test did in one run, retries included. Without a fixture, all that used one cassette count as one test. */
export interface TestPass {
  name: string;
  isTest: boolean;
  cassette: string;
  failed: boolean;
  /** True if a test of this name began although one had passed or was running, which no retry explains. */
  hasDuplicateName: boolean;
  used: Set<string>;
  causes: Cause[];
  errors: string[];
  /** The tests that had ended when it began, in order, and those that ran at the same time. */
  before: Names;
  during: Set<string>;
}

export const emptyPass = (name: string, cassette: string, isTest = false): TestPass => ({
  name,
  cassette,
  isTest,
  failed: false,
  hasDuplicateName: false,
  causes: [],
  errors: [],
  used: new Set(),
  before: new Set(),
  during: new Set(),
});

/** Gathers the passes of one run. */
export class PassWatcher implements Watcher {
  readonly passes = new Map<string, TestPass>();
  readonly #open = new Map<WatchedTake, TestPass>();
  readonly #ended = new Map<string, number>();

  opened(take: WatchedTake): void {
    const { test, index } = take;
    const name = test ? `${test.file} > ${test.title}` : `cassette "${index.cassette}"`;
    const earlier = this.passes.get(name);
    const pass = earlier ?? emptyPass(name, index.cassette, !!test);
    this.passes.set(name, pass);
    if (test) {
      if (!earlier) pass.before = soFar(this.#ended);
      else if (!earlier.failed && earlier.cassette === index.cassette) pass.hasDuplicateName = true;
      for (const other of this.#open.values()) {
        if (!other.isTest || other === pass) continue;
        other.during.add(name);
        pass.during.add(other.name);
      }
    }
    this.#open.set(take, pass);
  }

  closed(take: WatchedTake, { ok, causes, errors }: Report): void {
    const pass = this.#open.get(take);
    if (!pass) return;
    this.#open.delete(take);
    if (pass.isTest && !this.#ended.has(pass.name)) this.#ended.set(pass.name, this.#ended.size);
    pass.failed ||= !ok || take.result === 'failed';
    pass.causes.push(...causes);
    pass.errors.push(...errors);
    // Ignore the shared cassette: any test may be the first to use it.
    for (const key of take.cursors.uses.keys()) if (key.startsWith(`${take.index.source}/`)) pass.used.add(key);
  }
}
