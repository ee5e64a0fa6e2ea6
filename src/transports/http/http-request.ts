import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import { traceIn } from '../../core/trace-context.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import { asRecorded, type Readings } from '../../take/quoted-secrets.js';
import type { Take } from '../../take/take.js';
import { isTokenExchange } from '../../upstream/token-exchange.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import type { Incoming } from './incoming.js';

/** An HTTP request that has been read, with the sink for its reply. */
export class HttpRequest {
  readonly mode: ModeRow;
  /** With every known secret hidden. */
  readonly asked: Side;
  #forCassette?: Side;

  constructor(
    readonly take: Take,
    readonly incoming: Incoming,
    readonly response: ReplySink,
    private readonly readings: Readings,
  ) {
    const mode = MODE_TABLE[take.modeOf(incoming.route)];
    // A provider's token exchange is neither saved nor replayed, in any mode.
    this.mode = isTokenExchange(incoming) ? { ...mode, replays: false, saves: false } : mode;
    this.asked = { print: readings.hidden, world: take.world(), trace: traceIn(incoming.headers) };
  }

  /** The request as the cassette would hold it. Working that out reads the cassette, which a script's answer does not need. */
  forCassette(): Side {
    this.#forCassette ??= { ...this.asked, print: asRecorded(this.take, this.readings) };
    return this.#forCassette;
  }

  /** The recording that would answer. It uses nothing up. */
  find(): Match | undefined {
    const { cursors, conversations } = this.take;
    const asked = this.forCassette();
    return cursors.next(asked, conversations.allows(asked), this.mode.goesLive);
  }
}
