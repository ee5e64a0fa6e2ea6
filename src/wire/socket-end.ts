import type { WebSocket } from 'ws';

export interface SocketMessage {
  data: Buffer;
  isBinary: boolean;
}

/** The client or the server of a WebSocket, as we reach it. */
export interface SocketEnd {
  send(message: SocketMessage): void;
  close(code: number, reason: string): void;
  /** How many bytes are buffered here, waiting to be sent to it. */
  backlog(): number;
  /** Pauses or resumes reading from it, for backpressure. */
  hold(isHeld: boolean): void;
}

export interface SocketEvents {
  onMessage(message: SocketMessage): void;
  onClose(code: number, reason: string): void;
  /** Its backlog has shrunk. */
  onSent(): void;
}

/** With more bytes than this buffered for one end, its sender is paused. */
export const MOST_BACKLOG = 256 << 10;
const LONGEST_REASON = 123;
/** How long the other end gets to confirm a close. */
const CLOSE_MS = 1000;

/**
 * Passes on another socket's close. Codes 1005 (no code) and 1006 (no close frame) cannot be sent, so they are
 * imitated.
 */
function closeSocket(socket: WebSocket, code: number, reason: string): void {
  if (socket.readyState !== socket.OPEN) return;
  // A paused socket would never read the peer's close frame.
  socket.resume();
  const fitting = reason.slice(0, new TextEncoder().encodeInto(reason, new Uint8Array(LONGEST_REASON)).read);
  const isSendable = (code >= 3000 && code < 5000) || (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006));
  if (isSendable) socket.close(code, fitting);
  else if (code === 1005) socket.close();
  // The ping's callback runs once all earlier messages have been written.
  else socket.ping(undefined, undefined, () => socket.terminate());
  setTimeout(() => socket.terminate(), CLOSE_MS + socket.bufferedAmount / 1000).unref();
}

export function socketEndOf(socket: WebSocket, events: SocketEvents): SocketEnd {
  const isOpen = (): boolean => socket.readyState === socket.OPEN;
  const onSent = (): void => events.onSent();
  socket.on('message', (data: Buffer, isBinary) => events.onMessage({ data, isBinary }));
  socket.on('close', (code, reason) => events.onClose(code, reason.toString()));
  return {
    send({ data, isBinary }) {
      if (isOpen()) socket.send(data, { binary: isBinary }, onSent);
    },
    close: (code, reason) => closeSocket(socket, code, reason),
    backlog: () => (isOpen() ? socket.bufferedAmount : 0),
    hold(isHeld) {
      if (isHeld && isOpen()) socket.pause();
      else if (socket.isPaused) socket.resume();
    },
  };
}
