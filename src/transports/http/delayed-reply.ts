// Replayed replies that are not sent at once: those that wait for parallel ones, and those of `--pace`.
import { setTimeout as sleep } from 'node:timers/promises';
import { isStreamed, type Reply, type Request } from '../../core/exchange.js';
import { dialectOf } from '../../dialects/choose.js';
import { StreamWatch } from '../../dialects/stream-watch.js';
import type { Enqueue } from '../../take/parallel-calls.js';
import { bodyBytes, frameBytes } from '../../wire/framer.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { Reservation } from './capacity.js';
import { drained, sendReply } from './respond.js';

interface Ordering {
  enqueue: Enqueue;
  request: Request;
}

/** The index of the first frame at which a client may take the reply to be over, such as one with `finish_reason`. */
function endFrameOf({ framing, frames }: Reply, request: Request): number {
  if (!isStreamed(framing)) return 0;
  const watch = new StreamWatch(dialectOf(request), request);
  let lastContent = 0;
  for (const [index, frame] of frames.entries()) {
    if (watch.see(framing, [frame])) lastContent = index;
    if (watch.isComplete) return index;
  }
  return lastContent;
}

/** Sends a reply when its queue says so. A stream is kept whole if it can be, as clients then keep the order best. */
export function sendInOrder(response: ReplySink, reply: Reply, { enqueue, request }: Ordering): void {
  let rest: Buffer | undefined;
  const start = (): void => {
    if (rest || response.destroyed || !isStreamed(reply.framing)) return;
    const bytes = bodyBytes(reply);
    const cut = bodyBytes({ ...reply, frames: reply.frames.slice(0, endFrameOf(reply, request)) }).length;
    // With nothing to hold back, the headers alone would end it.
    if (cut === bytes.length) return;
    rest = bytes.subarray(cut);
    Reservation.of(response.req)?.add(bytes.length);
    response.writeHead(reply.status, { ...reply.headers, 'content-length': bytes.length, 'x-reprise': 'replayed' });
    response.flushHeaders();
    response.write(bytes.subarray(0, cut));
  };
  const end = (): void => {
    if (response.destroyed) return;
    if (rest) response.end(rest);
    else sendReply(response, reply, 'replayed');
  };
  // These run in the queue's timers, where an error would end the process.
  const guarded = (send: () => void) => (): void => {
    try {
      send();
    } catch {
      response.destroy();
    }
  };
  enqueue({ start: guarded(start), end: guarded(end) });
}

/** Replays each frame at its recorded time, multiplied by `pace`. */
export async function sendPaced(response: ReplySink, reply: Reply, pace: number, order?: Ordering): Promise<void> {
  const start = performance.now();
  const mayEnd = order && new Promise<void>((end) => order.enqueue({ end }));
  const endFrame = order && endFrameOf(reply, order.request);
  for (const [index, frame] of reply.frames.entries()) {
    const wait = (reply.times[index] ?? 0) * pace - (performance.now() - start);
    if (wait >= 1) await sleep(wait, undefined, { ref: false });
    if (index === endFrame) await mayEnd;
    if (response.destroyed) return;
    if (!index) response.writeHead(reply.status, { ...reply.headers, 'x-reprise': 'replayed' });
    if (!response.write(frameBytes(reply.framing, frame))) await drained(response);
  }
  response.end();
}
