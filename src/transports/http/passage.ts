import type { ServerResponse } from 'node:http';
import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import type { Keeper, Take } from '../../take/take.js';
import type { UpstreamClient } from '../../upstream/client.js';
import { isTokenExchange } from '../../upstream/token-exchange.js';
import { Departure } from './departure.js';
import { type Incoming, kept } from './incoming.js';

/** One request on its way through the pipeline. */
export interface Passage {
  readonly take: Take;
  incoming: Incoming;
  readonly response: ServerResponse;
  /** Present with a shared store. */
  readonly keeper?: Keeper;
  /** Present once the request has left for the upstream. */
  sent?: Departure;
}

/** A provider's token exchange is neither saved nor replayed, in any mode. */
export function modeOf({ take, incoming }: Passage): ModeRow {
  const mode = MODE_TABLE[take.modeOf(incoming.route)];
  return isTokenExchange(incoming) ? { ...mode, replays: false, saves: false } : mode;
}

/** A GET that comes again may be a poll, whose answer is meant to change. */
function startsOver(passage: Passage): boolean {
  const { take } = passage;
  return take.isSharedPart || !take.repeats.isOnePass;
}

/** The recording that would answer. It uses nothing up. */
export function find(passage: Passage, asked: Side): Match | undefined {
  const { replays, goesLive } = modeOf(passage);
  const { cursors, conversations } = passage.take;
  return replays ? cursors.next(asked, conversations.allows(asked), goesLive) : undefined;
}

/** True if it is known without reading the request that nothing else could answer it. */
export function mustGoLive(passage: Passage): boolean {
  const { take, keeper } = passage;
  const { replays, goesLive } = modeOf(passage);
  if (!goesLive || keeper || take.script) return false;
  if (replays && !take.index.hasOnly(startsOver(passage) ? 0 : take.recorder.own.size)) return false;
  return !take.index.allDamage().length;
}

export function depart(passage: Passage, upstream: UpstreamClient): Departure {
  passage.incoming = kept(passage.incoming);
  passage.sent = new Departure(upstream, passage.incoming);
  return passage.sent;
}
