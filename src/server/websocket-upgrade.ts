import { IncomingMessage, type Server, ServerResponse } from 'node:http';

export const wantsSocket = ({ headers }: Pick<IncomingMessage, 'headers'>): boolean =>
  /websocket/i.test(headers.upgrade ?? '');

/**
 * Node hands every upgrade to the `upgrade` listener, and version 20 has no option to choose. Java's client offers h2c
 * on plain requests, so only WebSockets and CONNECTs count as upgrades here.
 */
export class UpgradeAwareRequest extends IncomingMessage {
  declare isOffered: boolean;

  get upgrade(): boolean {
    return this.isOffered && (this.method === 'CONNECT' || wantsSocket(this));
  }

  set upgrade(isOffered: boolean) {
    this.isOffered = isOffered;
  }
}

/** An `upgrade` listener that treats a handshake as any request, so that it passes the same checks. */
export const asRequest =
  (server: Server) =>
  (request: IncomingMessage, _: unknown, head: Buffer): void => {
    const { socket } = request;
    const response = new ServerResponse(request);
    socket.on('error', () => socket.destroy());
    if (head.length) socket.unshift(head);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.on('finish', () => socket.destroySoon());
    server.emit('request', request, response);
  };
