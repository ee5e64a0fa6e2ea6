import { messageOf } from '../../core/error.js';
import { type Keeper, SHARED_CASSETTE, type Take } from '../../take/take.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { HeldSink } from './held-sink.js';
import type { RedisStore } from './redis-store.js';

/** Keeps a take that is this process's alone in step with a shared store. */
export class LocalKeeper implements Keeper {
  constructor(
    readonly take: Take,
    protected readonly store: RedisStore,
  ) {}

  turn(decide: () => void, refuse: (error: unknown) => void): void {
    this.syncCassettes().then(decide).catch(refuse);
  }

  /** Settles when all that has happened in the take so far would outlive this process. */
  saved(): Promise<void> {
    return this.store.flush();
  }

  hold(sink: ReplySink, refuse: (error: unknown) => void): ReplySink {
    const saved = (): Promise<void> =>
      this.saved().catch((error) => {
        this.lost(error);
        throw error;
      });
    return new HeldSink(sink, saved, refuse);
  }

  /** Notes that a reply was kept from its client. */
  lost(error: unknown): void {
    this.take.tally.error(messageOf(error));
  }

  protected async syncCassettes(): Promise<void> {
    const { index, options } = this.take;
    await Promise.all([this.store.sync(index.cassette), options.shared?.length && this.store.sync(SHARED_CASSETTE)]);
  }
}
