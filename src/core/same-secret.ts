import { hash, timingSafeEqual } from 'node:crypto';

/** Takes the same time wherever the two differ, and whatever their lengths. */
export const isSameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));
