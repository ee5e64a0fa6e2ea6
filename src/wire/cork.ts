import type { Writable } from 'node:stream';

/** Batches this tick's writes into one system call, as a call costs far more than a small message does. */
export function corkForTick(stream: Writable): void {
  if (stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
