import type { WebSocket } from 'ws';

const LONGEST_REASON = 123;
/** How long the other end gets to confirm a close. */
const CLOSE_MS = 1000;

/** Closes as another socket was closed. 1005 and 1006 are never sent: they stand for no code, and for no close frame. */
export function closeSocket(socket: WebSocket, code: number, reason: string): void {
  if (socket.readyState !== socket.OPEN) return;
  const fitting = reason.slice(0, new TextEncoder().encodeInto(reason, new Uint8Array(LONGEST_REASON)).read);
  const isSendable = (code >= 3000 && code < 5000) || (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006));
  if (isSendable) socket.close(code, fitting);
  else if (code === 1005) socket.close();
  // The ping leaves after all that was sent before it.
  else socket.ping(undefined, undefined, () => socket.terminate());
  setTimeout(() => socket.terminate(), CLOSE_MS + socket.bufferedAmount / 1000).unref();
}
