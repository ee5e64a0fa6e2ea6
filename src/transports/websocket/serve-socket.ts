import type { IncomingMessage, ServerResponse } from 'node:http';
import { WebSocketServer } from 'ws';
import { RepriseError } from '../../core/error.js';
import { SOCKET } from '../../core/exchange.js';
import type { Take } from '../../take/take.js';
import { corkForTick } from '../../wire/cork.js';
import { type SocketEnd, socketEndOf } from '../../wire/socket-end.js';
import type { Address } from '../address.js';
import { refuse } from '../http/refuse.js';
import type { Services } from '../services.js';
import { type Caller, SocketConnection } from './socket-connection.js';

/** Serves one WebSocket. `response` is used only if the handshake is refused. */
export function serveSocket(
  services: Services,
  take: Take,
  { route, rest, isMcp }: Address,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const { headers, socket } = request;
  const protocols = headers['sec-websocket-protocol']?.split(',').map((name) => name.trim()) ?? [];
  let open: SocketEnd | undefined;
  let isAnswered = false;
  if (socket.destroyed) return;
  if (isMcp)
    throw new RepriseError('bad_request', 'An MCP server is reached over HTTP or stdio, not over a WebSocket.');

  const caller: Caller = {
    accept(outcome, protocol, replyHeaders = {}) {
      isAnswered = true;
      response.detachSocket(socket);
      const maxPayload = services.settings.maxBodyBytes;
      const server = new WebSocketServer({ noServer: true, maxPayload, handleProtocols: () => protocol ?? false });
      server.on('headers', (lines) => {
        for (const [name, values] of Object.entries({ ...replyHeaders, 'x-reprise': outcome }))
          for (const value of [values ?? []].flat()) lines.push(`${name}: ${value}`.replace(/[\r\n]/g, ' '));
      });
      server.handleUpgrade(request, socket, Buffer.alloc(0), (accepted) => {
        open = socketEndOf(accepted, connection);
        accepted.on('error', (error: NodeJS.ErrnoException) =>
          connection.fail(
            error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH'
              ? new RepriseError('body_too_large', 'A message on the socket is larger than --max-body-mb.')
              : new RepriseError('bad_request', `The client broke the WebSocket protocol: ${error.message}.`),
          ),
        );
      });
    },
    refuse({ status, headers: replyHeaders, body }) {
      isAnswered = true;
      response.writeHead(status, { ...replyHeaders, 'content-length': body.length }).end(body);
    },
    fail(error) {
      if (isAnswered) return connection.fail(error);
      isAnswered = true;
      refuse(services.outcomes, take, { method: SOCKET, route, rest }, response, error);
    },
    send(message) {
      corkForTick(socket);
      open?.send(message);
    },
    close(code, reason) {
      socket.uncork();
      if (open) open.close(code, reason);
      else if (!isAnswered) socket.destroy();
    },
    backlog: () => open?.backlog() ?? 0,
    hold: (isHeld) => open?.hold(isHeld),
  };
  const connection = new SocketConnection(services, take, { route, rest, headers, protocols }, caller);
  socket.on('close', () => open ?? connection.abort());
  void connection.open();
}
