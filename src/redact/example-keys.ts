import { shortHash } from '../core/digest.js';

const ENDING = 24;

/** Digests of the last characters of keys that vendors print in their manuals, so that no scanner trips on this file. */
const DOCUMENTED = new Set([
  '153a182586451358', // Stripe
  '74e11884b07b1d51', // Stripe
  '1832a6e53320c9c9', // GitHub
  'f8e7e0e979358262', // Google Cloud
  '2d36fb7a00013eaf', // jwt.io
  'bbca2572a8f2cc75', // jwt.io
]);

/** True for a key that opens nothing. AWS marks its own with the word EXAMPLE. */
export const isExampleKey = (key: string): boolean =>
  /EXAMPLE(?:KEY)?$/.test(key) || DOCUMENTED.has(shortHash(key.slice(-ENDING), 16));
