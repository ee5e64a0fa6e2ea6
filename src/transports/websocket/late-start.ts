import type { Reply } from '../../core/exchange.js';
import type { SocketApi } from '../../dialects/sockets.js';
import type { Side } from '../../match/comparison.js';
import type { Entry } from '../../take/entry.js';
import type { Obstacle } from '../../take/miss.js';
import { eventsOf } from '../../wire/event.js';
import type { SocketMessage } from '../../wire/socket-end.js';

/** What a client has had from the cassette. The handshake has no message. */
export interface Replayed {
  asked: Side;
  message?: SocketMessage;
  entry: Entry;
  reply: Reply;
}

/** Why a new server cannot be brought to where the client believes it is; undefined if it can. */
export function obstacleTo(api: SocketApi, replayed: readonly Replayed[], asked: Side): Obstacle | undefined {
  const isOver = ({ message, reply }: Replayed): boolean =>
    !message || eventsOf(reply).some(({ data }) => api.turnSignal?.(data).turn === 'over');
  // It can be sent again if the client has heard nothing after it but a confirmation.
  const isRepeatable = ({ asked: { print }, message, reply }: Replayed): boolean =>
    reply.frames.length === ((message ? api.isSetup?.(print.request.body) : api.greets) ? 1 : 0);
  const isPossible = replayed.every(api.standsAlone?.(asked.print.request.body) ? isOver : isRepeatable);
  return isPossible
    ? undefined
    : { why: 'a new socket would not know the replies that have been replayed on this one' };
}
