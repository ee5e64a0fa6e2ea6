// Operations on the raw socket of a CONNECT.
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';

export const ESTABLISHED = 'HTTP/1.1 200 Connection Established\r\n\r\n';

export function endWith(socket: Socket, status: number, body = '', more: Record<string, string> = {}): void {
  const headers = Object.entries({ ...more, 'content-length': Buffer.byteLength(body), connection: 'close' });
  const head = headers.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${head}\r\n${body}`).resume();
}

export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    if (from.destroyed) to.destroy();
    from.on('close', () => to.destroySoon()).pipe(to);
  }
}
