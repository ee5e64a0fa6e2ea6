import type { IncomingMessage, ServerResponse } from 'node:http';
import { RepriseError } from '../../core/error.js';
import { MORE_MEMORY, memoryCap } from '../../core/memory.js';

/** Less than any process has room for, so that small requests never ask how much there is. */
const ALWAYS_FREE = 4 << 20;
const RESERVATION = Symbol('reservation');

type ReservedRequest = IncomingMessage & { [RESERVATION]?: Reservation };

/** A body in flight is there as bytes, and again as the values that were read from them. */
const mostBytes = (): number => memoryCap() / 4;

/** One request's share of the capacity. It lasts until the response has closed and each `hold` has been released. */
export class Reservation {
  #bytes = 0;
  #holds = 1;

  constructor(private readonly capacity: Capacity) {}

  static of(request: ReservedRequest): Reservation | undefined {
    return request[RESERVATION];
  }

  /** Counts bytes that stay in memory for this request. False if they are more than there is room for. */
  add(bytes: number): boolean {
    if (!this.#holds) return true;
    this.#bytes += bytes;
    this.capacity.bytes += bytes;
    return this.capacity.hasRoom;
  }

  /** Gives back the bytes of a body that was dropped. */
  empty(): void {
    this.capacity.bytes -= this.#bytes;
    this.#bytes = 0;
  }

  hold(): void {
    if (!this.#holds++) this.capacity.requests++;
  }

  release(): void {
    if (--this.#holds) return;
    this.empty();
    this.capacity.requests--;
  }
}

/** How many requests are in flight, and how many bytes they hold. */
export class Capacity {
  requests = 0;
  bytes = 0;

  constructor(private readonly maxConcurrent: number) {}

  get hasRoom(): boolean {
    return this.bytes <= ALWAYS_FREE || this.bytes <= mostBytes();
  }

  /** Gives the request a reservation, or returns why it cannot have one. */
  admit(response: ServerResponse): RepriseError | undefined {
    if (this.requests >= this.maxConcurrent) {
      const advice = 'Send fewer at once, or raise --max-concurrent.';
      return new RepriseError('overloaded', `${this.maxConcurrent} requests are in flight already. ${advice}`);
    }
    if (!this.hasRoom) return noRoom();
    if (!response.req.socket.destroyed) this.#reserve(response);
    return undefined;
  }

  #reserve(response: ServerResponse): void {
    const { socket, headers } = response.req;
    const reservation = new Reservation(this);
    (response.req as ReservedRequest)[RESERVATION] = reservation;
    this.requests++;
    if (response.socket && !headers.upgrade) {
      response.on('close', () => reservation.release());
      return;
    }
    // A WebSocket leaves its response behind, and a pipelined response is not told when its connection breaks.
    const leave = (): void => {
      socket.off('close', leave);
      response.off('close', leave);
      reservation.release();
    };
    socket.setMaxListeners(0).on('close', leave);
    response.on('close', leave);
  }
}

export const noRoom = (): RepriseError =>
  new RepriseError(
    'overloaded',
    `The bodies in flight are more than ${Math.round(mostBytes() / 2 ** 20)} MB together. Send fewer at once, read each reply, or ${MORE_MEMORY}.`,
  );
