import { RepriseError } from '../core/error.js';
import { hasHeapFor, MORE_MEMORY } from '../core/memory.js';

/** Higher than the share that recording may fill, so that what was recorded under a heap limit can be read under it. */
const SHARE_OF_HEAP = 0.75;
/** Reading holds a file's text and its parsed values, about three times its size. */
const COPIES = 3;
/** About what a file takes in memory beyond its text. */
const FILE_BYTES = 4096;
const BYTES_BETWEEN_CHECKS = 1 << 20;

let unchecked = 0;

const SPREAD = `Spread the recordings over more cassettes, or ${MORE_MEMORY}.`;

/** Throws if reading this much of a trajectory or a journal could exhaust the heap. */
export function checkHeap(location: string, size: number, advice = SPREAD): void {
  unchecked += size + FILE_BYTES;
  if (unchecked < BYTES_BETWEEN_CHECKS) return;
  if (!hasHeapFor(size * COPIES, SHARE_OF_HEAP))
    throw new RepriseError('overloaded', `There is no memory left to read ${location}. ${advice}`);
  unchecked = 0;
}
