import type { MessagePort } from 'node:worker_threads';
import { addTo } from '../core/grouped.js';

const SMALLEST = 16 << 10;
const LARGEST = 8 << 20;
const MOST_KEPT = 32 << 20;

let drain: MessagePort | undefined;

/**
 * Frees a chunk that nothing else holds, so that the next one gets the same warm memory. What is transferred to a
 * closed port is dropped at once, and Node 20 has no `ArrayBuffer.prototype.transfer`.
 */
export function discard({ buffer, length }: Buffer): void {
  if (length < SMALLEST || length !== buffer.byteLength) return;
  if (!drain) {
    drain = new MessageChannel().port1;
    drain.close();
  }
  try {
    drain.postMessage(undefined, [buffer as ArrayBuffer]);
  } catch {
    // Node may mark a buffer as not to be transferred. The collector then frees it.
  }
}

/** Buffers for request bodies. A new one for each long request would make V8 collect the whole heap again and again. */
export class BufferPool {
  readonly #free = new Map<number, Buffer[]>();
  #kept = 0;

  /** A buffer of at least this length, with anything in it. Undefined if pooling does not pay at that length. */
  take(length: number): Buffer | undefined {
    if (!(length >= SMALLEST && length <= LARGEST)) return undefined;
    const size = 2 ** Math.ceil(Math.log2(length));
    const buffer = this.#free.get(size)?.pop();
    if (buffer) this.#kept -= size;
    return buffer ?? Buffer.allocUnsafeSlow(size);
  }

  give(buffer: Buffer): void {
    if (this.#kept + buffer.length > MOST_KEPT) return;
    this.#kept += buffer.length;
    addTo(this.#free, buffer.length, buffer);
  }
}
