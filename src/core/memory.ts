import { RepriseError } from './error.js';
import { lazy } from './lazy.js';

const v8 = lazy<typeof import('node:v8')>('node:v8');
const vm = lazy<typeof import('node:vm')>('node:vm');

/** The share of the heap that counts as full. The rest is for finishing and saving what has begun. */
const FULL = 0.6;
/** Half a container's memory is the cap only below this size. Above it, Node's own heap limit is lower. */
const LARGEST_DEFAULT = 1 << 30;

export const MORE_MEMORY = 'give Reprise more memory, as with NODE_OPTIONS=--max-old-space-size=MB';

/** The limit that a flag or a container sets, or else infinity. */
function givenCap(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const megabytes = Number([...flags.matchAll(/--max.old.space.size=(\d+)/g)].at(-1)?.[1]);
  // Half of a container goes to Node itself and to buffers.
  const container = (process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2;
  if (megabytes) return Math.min(megabytes * 2 ** 20, container);
  return container < LARGEST_DEFAULT ? container : Number.POSITIVE_INFINITY;
}

let cap: number | undefined;

/** How many bytes of long-lived objects this process can hold. V8's own limit includes the young generation. */
export function memoryCap(): number {
  cap ??= Number.isFinite(givenCap()) ? givenCap() : v8().getHeapStatistics().heap_size_limit * 0.9;
  return cap;
}

/** The size for a cache: less than usual where memory is short. */
export const cacheBytes = (usual: number): number => Math.min(usual, Math.ceil(givenCap() / 16));

function heapInUse(): number {
  const spaces = v8().getHeapSpaceStatistics();
  const lasting = spaces.filter((space) => !space.space_name.startsWith('new_'));
  return lasting.reduce((sum, space) => sum + space.space_used_size, 0);
}

/** Node has no API to collect garbage. This flag gives `gc` to contexts that are created afterwards. */
function exposeGc(): () => void {
  v8().setFlagsFromString('--expose-gc');
  return vm().runInNewContext('gc');
}

let gc: (() => void) | undefined;
let nextCollectionAt = 0;

/** Much of the used heap may be garbage. Collections are spaced so that they take at most a fifth of the time. */
function collectGarbage(): void {
  const start = performance.now();
  if (start < nextCollectionAt) return;
  gc ??= exposeGc();
  gc();
  nextCollectionAt = start + (performance.now() - start) * 5;
}

/** Whether `bytes` more would leave the heap within this share of the cap. */
export function hasHeapFor(bytes: number, share: number): boolean {
  const room = memoryCap() * share - bytes;
  if (heapInUse() <= room) return true;
  collectGarbage();
  return heapInUse() <= room;
}

/** An error if the heap has no room for `bytes` more. Call it before accepting something that stays in memory. */
export function heapFull(bytes = 0): RepriseError | undefined {
  if (hasHeapFor(bytes, FULL)) return undefined;
  return new RepriseError('overloaded', `Memory is nearly full. Close takes that are done, or ${MORE_MEMORY}.`);
}
