import { randomBytes } from 'node:crypto';
import { messageOf } from '../core/error.js';
import { hasTraffic } from '../core/exchange.js';
import { heapFull } from '../core/memory.js';
import { hidingLateSecrets } from './late-secrets.js';
import { RunContext } from './run-context.js';
import { Take, type TakeOptions } from './take.js';
import { type Report, Tally } from './tally.js';
import { reviewUnused } from './unused.js';
import { WatchedExchange, type WatchedTake, type Watcher } from './watcher.js';

/** How long closing waits for generations that are still being recorded. */
export const GRACE_MS = 15_000;

/** Opens and closes the takes of one run, and tells the watchers. */
export class Run extends RunContext {
  readonly takes = new Map<string, Take>();
  /** Recordings that closed takes used. `reprise accept` leaves those alone. */
  readonly #replayed = new Set<string>();
  readonly #watchers = new Set<Watcher>();
  /** For each cassette, the one test that has opened it; null if several have. */
  readonly #owners = new Map<string, string | null>();
  /** Set by `reprise fork`, which has the last word on each take's modes. */
  overrideOptions?: (options: TakeOptions) => TakeOptions;

  /** Returns the way to stop watching. */
  watch(watcher: Watcher): () => void {
    const update = (): void => {
      this.isWatched = [...this.#watchers].some(({ exchanged }) => exchanged);
    };
    this.#watchers.add(watcher);
    update();
    return () => {
      this.#watchers.delete(watcher);
      update();
    };
  }

  open(options: TakeOptions, id = randomBytes(12).toString('hex')): Take {
    const refusal = this.takes.size && heapFull();
    if (refusal) throw refusal;
    const take: Take = new Take(id, this.overrideOptions?.(options) ?? options, this, (exchange) => {
      for (const watcher of this.#watchers) watcher.exchanged?.(take, new WatchedExchange(exchange, take.redactor));
    });
    this.takes.set(take.id, take);
    const owner = take.test ? JSON.stringify([take.test.file, take.test.title]) : take.id;
    const before = this.#owners.get(take.index.cassette);
    this.#owners.set(take.index.cassette, before === undefined || before === owner ? owner : null);
    for (const watcher of this.#watchers) watcher.opened?.(take);
    return take;
  }

  /** The calls that have begun and are not counted yet. Only their requests and starts mean anything. */
  inFlight(): [WatchedTake, WatchedExchange][] {
    return [...this.takes.values()].flatMap((take) =>
      [...take.ongoing]
        .flatMap((each) => each.inFlight?.() ?? [])
        .map(({ print: { request }, world }): [WatchedTake, WatchedExchange] => [
          take,
          new WatchedExchange({ outcome: 'forwarded', request, status: 0, startedAt: world.now, ms: 0 }, take.redactor),
        ]),
    );
  }

  /** Waits for the take's live calls, so that its report is whole. */
  async close(take: Take, graceMs = GRACE_MS): Promise<Report> {
    await take.settle(graceMs);
    if (take.isClosed) return take.tally.report();
    take.markClosed();
    this.#revise(take);
    this.takes.delete(take.id);
    const hasAsked = take.test && !take.isAutomatic;
    if (hasAsked && take.result === 'passed' && !hasTraffic(take.tally)) take.tally.idle.add(take.cassette);
    this.tally.add(take.tally);
    for (const key of take.cursors.uses.keys()) this.#replayed.add(key);
    const report = take.tally.report();
    for (const watcher of this.#watchers) watcher.closed?.(take, report);
    for (const index of take.indexes) this.release(index);
    return report;
  }

  #revise(take: Take): void {
    // In a shared store, a test on another machine may need what this one has replaced.
    const isOnlyUser = !this.store.isShared && this.#owners.get(take.index.cassette) && take.index.users <= 1;
    try {
      take.former?.settle();
      for (const change of hidingLateSecrets(take)) this.store.commit(change);
      if (isOnlyUser) reviewUnused(take);
    } catch (error) {
      take.tally.error(messageOf(error));
    }
  }

  replayed(): string[] {
    return [...this.#replayed, ...[...this.takes.values()].flatMap(({ cursors }) => [...cursors.uses.keys()])];
  }

  /** All takes so far, open or closed. */
  report(): Report {
    const total = [...this.takes.values()].reduce((sum, { tally }) => sum.add(tally), new Tally().add(this.tally));
    for (const line of this.script?.unapplied() ?? []) total.unused.add(line);
    return { ...total.report(), causes: this.tally.causes };
  }
}
