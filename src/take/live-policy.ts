import { RepriseError } from '../core/error.js';
import { heapFull } from '../core/memory.js';
import type { UpstreamClient } from '../upstream/client.js';
import type { Match } from './cursors.js';
import type { Take } from './take.js';

/** The calls that have gone live. Proxies that share one also share `--max-live`. */
export interface LiveCount {
  calls: number;
}

export interface LiveLimits {
  /** Absent when no mode can go live, so that replay cannot spend money. */
  live?: UpstreamClient;
  /** Throws if what goes live could not be saved. */
  checkStore?(): void;
  maxLive?: number;
  liveCount?: LiveCount;
  maxAgeMs?: number;
  refreshAccepted: boolean;
}

/** What may go live, and what should although it has a recording. */
export class LivePolicy {
  readonly #count: LiveCount;

  constructor(private readonly limits: LiveLimits) {
    this.#count = limits.liveCount ?? { calls: 0 };
  }

  /** Throws if nothing more may go live. A handshake costs 0. */
  admit(cost = 1): UpstreamClient {
    const { live, maxLive = Number.POSITIVE_INFINITY } = this.limits;
    if (!live) throw new RepriseError('forbidden', 'This proxy was started in replay mode, so nothing can go live.');
    this.limits.checkStore?.();
    const refusal = heapFull();
    if (refusal) throw refusal;
    if (this.#count.calls >= maxLive) {
      throw new RepriseError(
        'max_live',
        `A request was not sent, because --max-live allows ${maxLive} live calls. Raise it to record more.`,
      );
    }
    this.#count.calls += cost;
    return live;
  }

  isOutdated({ entry }: Match, take: Take): boolean {
    const { maxAgeMs, refreshAccepted } = this.limits;
    if (refreshAccepted && entry.recording.acceptedAt) return true;
    return maxAgeMs !== undefined && entry.world.now < take.start - maxAgeMs;
  }
}
