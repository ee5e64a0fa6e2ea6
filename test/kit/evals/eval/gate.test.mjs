import { expect, test } from 'vitest';
import { defaultPass, graduatesOf, isAbove98, kOfN, pooled, trendOf } from '../../../../src/kit/evals/eval/gate.ts';
import { retryAfter } from '../../../../src/kit/evals/eval/trouble.ts';

const NOW = Date.parse('2027-03-01T00:00:00Z');
const ago = (days) => new Date(NOW - days * 86_400_000).toISOString();
const run = (days, passes, trials, rest) => ({ endedAt: ago(days), regression: pooled([{ passes, trials }]), ...rest });
const windows = (...args) => trendOf(...args).windows.map(({ days, passes, trials, ok }) => [days, passes, trials, ok]);

test.each([
  [5, 5, 'passed'],
  [4, 5, 'passed'],
  [3, 5, 'failed'],
  [4, 4, 'passed'],
  [3, 4, 'undecided'],
  [0, 1, 'undecided'],
  [0, 2, 'failed'],
  [0, 0, 'undecided'],
])('at 4 of 5, %i passes in %i results is %s', (passes, trials, verdict) => {
  expect(kOfN({ passes, trials }, 4, 5)).toBe(verdict);
});

test('by default 80% of the trials must pass, rounded up', () => {
  expect([1, 2, 3, 4, 5, 6, 10, 15].map(defaultPass)).toEqual([1, 2, 3, 4, 4, 5, 8, 12]);
});

test('98% is not above 98%', () => {
  expect([50, 51].map((trials) => isAbove98({ passes: trials - 1, trials }))).toEqual([false, true]);
});

// Newcombe (1998), Statistics in Medicine 17: the examples of the score method.
test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
])('%i of %i, pooled from two runs, has the published interval', (passes, trials, low, high) => {
  const rate = pooled([
    { passes: 0, trials: 10 },
    { passes, trials: trials - 10 },
  ]);
  expect(rate.low).toBeCloseTo(low, 4);
  expect(rate.high).toBeCloseTo(high, 4);
});

test('a window pools the trials of its days, and the baseline holds however old it is', () => {
  const runs = [
    run(40, 10, 10, { isBaseline: true }),
    run(30, 0, 10),
    run(29, 100, 100),
    run(7, 10, 10),
    run(6.9, 7, 10),
    run(0, 19, 20),
  ];
  expect(trendOf(runs, NOW).baseline).toBe(1);
  expect(windows(runs, NOW)).toEqual([
    [7, 26, 30, false],
    [30, 136, 140, true],
  ]);
});

test.each([
  [1, 900, true],
  [1, 899, false],
  [0.8, 720, true],
  [0.8, 719, false],
])('under a baseline of %d, %i of 1000 passes the gate: %s', (baseline, passes, ok) => {
  expect(trendOf([run(0, passes, 1000)], NOW, baseline).windows.map((each) => each.ok)).toEqual([ok, ok]);
});

test('a new baseline starts the windows again', () => {
  const runs = [run(3, 10, 10), run(2, 0, 10), run(1, 8, 10, { isBaseline: true }), run(0, 7, 10)];
  expect(windows(runs, NOW)[0]).toEqual([7, 15, 20, true]);
});

test.each([
  [[2, 1, 0], [5, 5, 5], ['a']],
  [[3, 2, 1, 0], [0, 5, 5, 5], ['a']],
  [[1, 0], [5, 5], []],
  [[2, 1, 0], [5, 4, 5], []],
  [[31, 1, 0], [5, 5, 5], []],
])('runs %j days ago with %j of 5 graduate %j', (days, passes, names) => {
  const one = { name: 'a', key: 'a', kind: 'capability', trials: 5 };
  const runs = days.map((each, index) => ({ endedAt: ago(each), cases: [{ ...one, passes: passes[index] }] }));
  expect(graduatesOf([one], runs, NOW)).toEqual(names);
});

test.each([
  [{ 'retry-after': '2' }, 2000],
  [{ 'retry-after': '2', 'retry-after-ms': '1500' }, 1500],
  [{ 'retry-after': 'Mon, 01 Mar 2027 00:00:30 GMT' }, 30_000],
  [{ 'retry-after': 'Sun, 28 Feb 2027 00:00:00 GMT' }, 0],
  [{ 'retry-after': 'soon' }, undefined],
  [{}, undefined],
])('%j asks for a wait of %s ms', (headers, ms) => expect(retryAfter(headers, NOW)).toBe(ms));
