// In a pass of `reprise adopt`, imported recordings answer as they did under their old recorder: by method and URL, in order.
import { type Recording, targetOf } from '../../core/exchange.js';
import { Comparison, type Side } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { CassetteIndex } from '../../take/cassette-index.js';
import type { Allows, Cursors, Learner, Match } from '../../take/cursors.js';
import type { Entry } from '../../take/entry.js';
import { Differ, type Difference } from '../differences.js';

/** A request, and the imported recording that answered it. */
export interface Pair {
  entry: Entry;
  asked: Side;
  /** Undefined if the request matches the recording. */
  differences?: Difference[];
}

/** A request is adopted only once, so that later changes miss as they do for any recording. */
const isAdoptable = ({ imported, acceptedAt }: Recording): boolean => !!imported && !acceptedAt;

export class InOrder implements Learner {
  /** In the order in which the requests came. */
  readonly pairs: Pair[] = [];
  /** The keys of the recordings that answered a request which matches them. */
  readonly matched = new Set<string>();
  readonly index: CassetteIndex;
  readonly #offered = new WeakMap<Match, Pair>();

  constructor(private readonly cursors: Cursors) {
    this.index = cursors.index;
  }

  instead(asked: Side, found: Match | undefined, allows: Allows): Match | undefined {
    const { cursors } = this;
    // The shared cassette has the requests of many tests, so its order says nothing.
    if (found && (!isAdoptable(found.entry.recording) || !cursors.repeats.isOnePass)) return undefined;
    const entry = this.#next(asked, allows);
    if (!entry) return undefined;
    const [equal] = cursors.among([entry], asked);
    if (equal) return this.#offer(equal, { entry, asked });
    const comparison = new Comparison<Fingerprint>(entry, asked, cursors.bindings);
    const differences = new Differ(comparison, entry.print.rules).differences();
    // Text in the place of a secret may be another secret, which must not be written.
    if (differences.some(({ mayBeSecret }) => mayBeSecret)) return undefined;
    return this.#offer({ entry, comparison }, { entry, asked, differences });
  }

  used(match: Match): void {
    const pair = this.#offered.get(match);
    if (pair) this.pairs.push(pair);
    if (!pair?.differences) this.matched.add(match.entry.key);
  }

  #offer(match: Match, pair: Pair): Match {
    this.#offered.set(match, pair);
    return match;
  }

  /** An import's ids count up, so they give the order of its source across the files of a cassette. */
  #next(asked: Side, allows: Allows): Entry | undefined {
    const { index } = this;
    const target = targetOf(asked.print.request);
    index.loadAll();
    return index
      .entries()
      .filter((entry) => isAdoptable(entry.recording) && targetOf(entry.recording.request) === target && allows(entry))
      .sort((a, b) => (a.recording.id < b.recording.id ? -1 : 1))[0];
  }
}
