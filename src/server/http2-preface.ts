import type { Server } from 'node:http';
import type { Socket } from 'node:net';

const PREFACE = 'PRI * HTTP/2.0';

/**
 * Lets an HTTP/1 server accept cleartext HTTP/2 too, which the AWS SDK for JavaScript speaks. Only a connection's first
 * bytes are inspected. Returns a function that closes the connections which were not handed to HTTP/1.
 */
export function acceptHttp2(server: Server): () => void {
  const [http1] = server.listeners('connection') as [(this: Server, socket: Socket) => void];
  const others = new Set<Socket>();
  let http2: Promise<(socket: Socket) => void> | undefined;

  server.off('connection', http1).on('connection', (socket: Socket) => {
    // A socket made in this process, by the HTTP/2 bridge or by decrypting TLS, always speaks HTTP/1.
    if ((socket as { server?: unknown }).server !== server || 'encrypted' in socket) return http1.call(server, socket);
    let head: Buffer | undefined;
    const drop = (): void => void socket.destroy();
    const look = (chunk: Buffer): void => {
      head = head ? Buffer.concat([head, chunk]) : chunk;
      const start = head.toString('latin1', 0, PREFACE.length);
      if (start !== PREFACE && PREFACE.startsWith(start)) return;
      socket.off('data', look).off('end', drop).pause().unshift(head);
      if (start === PREFACE) {
        http2 ??= import('./http2-bridge.js').then(({ bridgeTo }) => bridgeTo(server));
        http2.then((accept) => socket.destroyed || accept(socket)).catch(drop);
        return;
      }
      others.delete(socket);
      http1.call(server, socket.off('error', drop));
      socket.resume();
    };
    others.add(socket);
    socket.on('data', look).on('end', drop).on('error', drop).resume();
    socket.once('close', () => others.delete(socket));
  });

  return () => {
    for (const socket of others) socket.destroy();
  };
}
