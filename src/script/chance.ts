import { hash } from 'node:crypto';

/** A pseudo-random number in [0, 1) that depends only on its arguments, so that each rule has its own sequence. */
export const chance = (seed: number, ...place: (string | number)[]): number =>
  hash('sha256', `${seed} ${place}`, 'buffer').readUInt32BE() / 2 ** 32;
