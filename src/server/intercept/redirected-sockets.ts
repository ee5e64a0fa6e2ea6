import { EventEmitter, once } from 'node:events';
import { createServer, type Socket } from 'node:net';

/** How long a socket waits for its CONNECT. A busy process may be slow to send it. */
const CLAIM_TIMEOUT_MS = 120_000;

/** Sockets that preload.cjs has redirected here. Each is held until a CONNECT with the run's secret claims it. */
export class RedirectedSockets {
  readonly server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#hold(socket));
  readonly #held = new Map<string, Socket>();
  readonly #arrivals = new EventEmitter();

  /** `port` is the socket's own, as its process sees it. */
  async claim(address: string | undefined, port: string): Promise<Socket> {
    const key = `${address} ${port}`;
    if (!this.#held.has(key)) await once(this.#arrivals, key, { signal: AbortSignal.timeout(CLAIM_TIMEOUT_MS) });
    const socket = this.#held.get(key) as Socket;
    this.#held.delete(key);
    return socket.setTimeout(0);
  }

  #hold(socket: Socket): void {
    const key = `${socket.remoteAddress} ${socket.remotePort}`;
    const drop = (): void => {
      if (this.#held.get(key) !== socket) return;
      this.#held.delete(key);
      socket.destroy();
    };
    this.#held.set(key, socket.setTimeout(CLAIM_TIMEOUT_MS, drop).on('end', drop).on('close', drop));
    this.#arrivals.emit(key);
  }
}
