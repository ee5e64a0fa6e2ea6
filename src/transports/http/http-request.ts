import type { Request } from '../../core/exchange.js';
import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import { traceIn } from '../../core/trace-context.js';
import type { Side } from '../../match/comparison.js';
import type { Scan } from '../../match/fingerprint.js';
import { compareFirst } from '../../take/compare-first.js';
import type { Match } from '../../take/cursors.js';
import { asRecorded, type Readings, scan } from '../../take/quoted-secrets.js';
import type { Take } from '../../take/take.js';
import { isTokenExchange } from '../../upstream/token-exchange.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import type { Incoming } from './incoming.js';

/** An HTTP request that has been read, with the sink for its reply. It is redacted and scanned only if need be. */
export class HttpRequest {
  readonly mode: ModeRow;
  readonly #circumstances: Omit<Side, 'print'>;
  #read: Request | Readings;
  #forCassette?: Side;
  #compared?: Required<Match>;

  constructor(
    readonly take: Take,
    readonly incoming: Incoming,
    readonly response: ReplySink,
    read: Request | Readings,
  ) {
    const mode = MODE_TABLE[take.modeOf(incoming.route, false, 'hidden' in read ? read.hidden.request : read)];
    // A provider's token exchange is neither saved nor replayed, in any mode.
    this.mode = isTokenExchange(incoming) ? { ...mode, replays: false, saves: false } : mode;
    this.#circumstances = { world: take.world(), trace: traceIn(incoming.headers) };
    this.#read = read;
  }

  /** With every known secret hidden. */
  get asked(): Side {
    return { ...this.#circumstances, print: this.#readings().hidden };
  }

  /** As `asked`, but undefined if it has not been scanned, as when that is what failed. */
  get askedIfScanned(): Side | undefined {
    return 'hidden' in this.#read ? this.asked : undefined;
  }

  /** The request as the cassette would hold it. That takes reading the cassette, which a script's answer does not. */
  forCassette(): Side {
    this.#forCassette ??= { ...this.#circumstances, print: asRecorded(this.take, this.#readings()) };
    return this.#forCassette;
  }

  /** The request as `find` has compared it with `match`. */
  comparedWith(match: Match): Side<Scan> {
    if (match !== this.#compared) return this.forCassette();
    return { ...this.#circumstances, print: this.#compared.comparison.present.print };
  }

  /** The recording that would answer. It uses nothing up. */
  find(): Match | undefined {
    const { take } = this;
    this.#compared = 'hidden' in this.#read ? undefined : compareFirst(take, this.#read, this.#circumstances.world);
    if (this.#compared) return this.#compared;
    const asked = this.forCassette();
    const inConversation = take.conversations.allows(asked);
    return take.streams.find((inStep) =>
      take.cursors.next(asked, (entry) => inConversation?.(entry) !== false && inStep(entry), this.mode.goesLive),
    );
  }

  #readings(): Readings {
    if (!('hidden' in this.#read)) this.#read = scan(this.take, this.#read);
    return this.#read;
  }
}
