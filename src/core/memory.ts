import { RepriseError } from './error.js';
import { lazy } from './lazy.js';

const v8 = lazy<typeof import('node:v8')>('node:v8');

/** V8 gives up a little before its limit. */
const NEARLY_FULL = 0.85;
const LOOK_EVERY_MS = 10;

export const MORE_MEMORY = 'give Reprise more memory, as with NODE_OPTIONS=--max-old-space-size=MB';

let cap: number | undefined;

/** How many bytes of lasting objects this process can hold. */
export function memoryCap(): number {
  if (cap) return cap;
  // V8's own figure includes the young generation, which can be larger than a limit that was set by hand.
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const given = Number([...flags.matchAll(/--max.old.space.size=(\d+)/g)].at(-1)?.[1]) * 2 ** 20;
  // Half of a container goes to Node itself and to buffers.
  const container = (process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2;
  cap = Math.min(given || v8().getHeapStatistics().heap_size_limit * 0.9, container);
  return cap;
}

let lookedAt = 0;
let used = 0;

/** Throws if the heap is nearly full. Call it before taking on something that stays in memory. */
export function checkHeap(): void {
  if (performance.now() - lookedAt > LOOK_EVERY_MS) {
    lookedAt = performance.now();
    const spaces = v8().getHeapSpaceStatistics();
    used = spaces.reduce((sum, each) => sum + (each.space_name.startsWith('new_') ? 0 : each.space_used_size), 0);
  }
  if (used > memoryCap() * NEARLY_FULL)
    throw new RepriseError('overloaded', `Memory is nearly full. Close takes that are done, or ${MORE_MEMORY}.`);
}
