import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MANY_PASSES, ONE_PASS } from '../../src/take/repeats.ts';
import { ReplyQueue } from '../../src/take/reply-queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** A group that ended in the order a, b, c, d. `send` makes requests, and `after` gives what ends within some ms. */
function group({ repeats = ONE_PASS, frames = 1 } = {}) {
  const entries = [...'abcd'].map((key) => ({ key, recording: { reply: { frames: Array(frames) } } }));
  const [uses, ended, late] = [{}, [], []];
  const cursors = { repeats, usesOf: ({ key }) => uses[key] ?? 0 };
  const queue = new ReplyQueue(cursors, performance.now() - 1000, (ms) => late.push(ms));
  return {
    late,
    send(keys) {
      for (const key of keys) {
        const rank = entries.findIndex((entry) => entry.key === key);
        uses[key] = (uses[key] ?? 0) + 1;
        queue.add({ entry: entries[rank], rank, previous: entries[rank - 1], dueAt: 0, end: () => ended.push(key) });
      }
    },
    after(ms) {
      vi.advanceTimersByTime(ms);
      return ended.splice(0).join('');
    },
  };
}

test('replies end 15 ms apart, and further after the first or a long stream', () => {
  const short = group();
  short.send('cba');
  expect([0, 44, 1, 14, 1].map(short.after)).toEqual(['a', '', 'b', '', 'c']);
  const long = group({ frames: 200 });
  long.send('ba');
  expect([144, 1].map(long.after)).toEqual(['a', 'b']);
});

test('a request that is not sent is awaited for 50 ms, and then the group is no longer ordered', () => {
  const { send, after, late } = group();
  send('d');
  expect([49, 3].map(after)).toEqual(['', 'd']);
  send('bc');
  expect(after(0)).toBe('bc');
  expect(late).toEqual([52]);
});

test('under a bare serve each run is ordered, also after a filtered one', () => {
  const { send, after } = group({ repeats: MANY_PASSES });
  send('db');
  expect(after(2000)).toBe('bd');
  for (let run = 0; run < 2; run++) {
    send('cdab');
    expect(after(100)).toBe('abcd');
  }
});
