import { test } from 'vitest';
import { recordAndReplayCrowd } from '../support/crowd.mjs';

test('60 streaming conversations at once, over 6 takes, each get their own answers', () => recordAndReplayCrowd(60, 6));
