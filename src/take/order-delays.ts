// The delays that keep parallel replies in order. None depends on a recorded time.

/** How long to wait for a request that has not been sent. */
export const LONGEST_WAIT_MS = 50;
/** A client may send that request only once it has the start of a stream. So waiting streams start after this long. */
export const START_STREAMS_MS = 15;
/**
 * The pause between the ends of two replies. Without one, a client with a thread for each would finish reading them in
 * any order.
 */
export const GAP_MS = 15;
/** A client is slow with its first reply: OpenAI's Python SDK builds its parsers then, and the second would overtake. */
const FIRST_GAP_MS = 45;
/** A stream that arrives in one piece takes the client time to parse, and the next must not overtake it meanwhile. */
const PER_FRAME = { ms: 0.5, mostFrames: 2000 };
/** Later pauses shrink, so that those of a large group add up to about 75 full ones. */
const FULL_UP_TO_RANK = 20;

/** `frames` is how many the reply before it sent at once. */
export function gapBefore(rank: number, frames = 0): number {
  const full = (rank === 1 ? FIRST_GAP_MS : GAP_MS) + Math.min(frames, PER_FRAME.mostFrames) * PER_FRAME.ms;
  return rank && Math.floor(full * Math.min(1, FULL_UP_TO_RANK / rank));
}
