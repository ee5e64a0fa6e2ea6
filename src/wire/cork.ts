import type { Writable } from 'node:stream';

/** Sends all that is written in this tick with one system call, which costs far more than a small message does. */
export function corkForTick(stream: Writable): void {
  if (stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
