import { test } from 'vitest';
import { recordAndReplayCrowd } from '../support/crowd.mjs';

test.each([
  ['in one cassette', 0],
  ['over 200 takes', 200],
])('1,000 streaming conversations at once, %s, each get their own answers', (_, takes) =>
  recordAndReplayCrowd(1000, takes),
);
