import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CompactionTimer } from '../../src/store/compaction-timer.ts';
import { isStale, withLock } from '../../src/store/lock.ts';
import { tempFolder } from '../support/sandbox.mjs';

/** The bytes that are written again when each turn adds 2 KB to a file and is followed by a pause. */
function rewritten(turns) {
  let [size, total, saved] = [0, 0, 0];
  let turn = 0;
  const timer = new CompactionTimer(
    () => size,
    () => 1,
    () => {
      timer.cancel();
      total += size;
      [size, saved] = [turn * 2048, turn];
    },
  );
  while (turn < turns) {
    turn++;
    timer.changed();
    vi.advanceTimersByTime(1000);
    if (turn <= 100) expect(saved).toBe(turn);
  }
  vi.advanceTimersByTime(30_000);
  expect(saved).toBe(turns);
  return total;
}

test('a short conversation is saved in each pause, and a long one is not rewritten on every turn', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  expect(rewritten(10_000)).toBeLessThan(10 * rewritten(1000));
});

test("the lock has one holder at a time, and a dead process's claim is stale at once", async () => {
  const folder = tempFolder();
  const [own] = await withLock(folder, async () => readdirSync(folder));
  const claim = path.join(folder, own.replace(`-${process.pid}-`, `-${spawnSync(process.execPath, ['-v']).pid}-`));
  writeFileSync(claim, '');
  expect(isStale(claim)).toBe(true);
  let holders = 0;
  const hold = async () => {
    const count = ++holders;
    await nextTurn();
    holders--;
    return count;
  };
  expect(await Promise.all([1, 2, 3].map(() => withLock(folder, hold)))).toEqual([1, 1, 1]);
  expect(readdirSync(folder)).toEqual([]);
});

test.for([
  [1000, 1],
  [1, 0],
])('1,000 quick changes in %i files are compacted %i times before a pause', ([files, compactions]) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const compact = vi.fn();
  const timer = new CompactionTimer(
    () => 1 << 20,
    () => files,
    compact,
  );
  for (let change = 0; change < 1000; change++) timer.changed();
  vi.advanceTimersByTime(100);
  expect(compact).toHaveBeenCalledTimes(compactions);
});
