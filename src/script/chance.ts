import { hash } from 'node:crypto';

/** A number from 0 up to 1 that depends only on its arguments, so that each rule has a sequence of its own. */
export const chance = (seed: number, ...place: (string | number)[]): number =>
  hash('sha256', `${seed} ${place}`, 'buffer').readUInt32BE() / 2 ** 32;
