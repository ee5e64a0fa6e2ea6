// One pairing of client and transport for each era. test/full has them all.
import { test } from 'vitest';
import { expectEverything, expectModern } from './expectations.mjs';

test('server-everything gives the same direct, recorded and replayed over stdio', () =>
  expectEverything('v1', 'stdio', { withTask: false }));

test('a 2026-07-28 server gives the same direct, recorded and replayed over HTTP', () =>
  expectModern('v2', 'streamableHttp'));
