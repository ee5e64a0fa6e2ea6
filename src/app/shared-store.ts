// What `--store` must provide. `redis.ts` opens the one implementation.
import type { Exchange } from '../core/exchange.js';
import type { Store } from '../store/store.js';
import type { TransferEnd } from '../store/transfer.js';
import type { Run } from '../take/run.js';
import type { Take } from '../take/take.js';
import type { Report, Tally } from '../take/tally.js';

/** A store on a server that several machines use. */
export interface SharedStore extends Store {
  /** The names of all cassettes, without fetching any. */
  names(): Promise<string[]>;
  /** As `sync`, for several cassettes. */
  syncEach(cassettes: string[]): Promise<void>;
  /** Commits the drafts of processes that have died. */
  adopt(): Promise<void>;
  /** For `reprise push` and `reprise pull`. */
  transferEnd(): TransferEnd;
  /** Replicas with the same `settings` share their takes. Without `settings`, only cassettes are shared. */
  cluster(run: Run, settings?: string): Promise<Cluster>;
  close(): void;
}

/** Opens this replica's copy of a take, from the `options` that another replica gave to `share`. */
export type Reopen = (id: string, options: string) => Promise<Take>;

/** Keeps a proxy's takes in step with a shared store, and with the other replicas. */
export interface Cluster {
  readonly isReady: boolean;
  /** Called when the takes that URLs imply have been closed, and must be opened anew. */
  onReset?: () => void;
  start(): Promise<void>;
  /** Throws if the store is down. */
  check(): void;
  /** Settles once this replica has joined the others. With `isFresh`, checks again which replicas are alive. */
  joined(isFresh: boolean): Promise<void>;
  /** Makes a take that has just been opened here known to all replicas. */
  share(take: Take, options: string): Promise<void>;
  find(id: string, reopen: Reopen): Promise<Take>;
  /** Readies a take for a request. */
  admit(take: Take, target: { route: string; isMcp?: boolean }, isSocket: boolean): Promise<void>;
  /** The sum over all replicas. */
  tally(take: Take): Promise<Tally>;
  /** The exchanges of all replicas. Undefined if the journal has grown too long on any of them. */
  journal(take: Take): Promise<Exchange[] | undefined>;
  /** Closes a take on all replicas, once their live calls have ended. Undefined if the take is not shared. */
  close(take: Take): Promise<Report | undefined>;
  /** Ends this replica's part in each take, and leaves the takes open for the others. */
  leave(graceMs?: number): Promise<void>;
  /** Also closes the store. */
  stop(): Promise<void>;
}
