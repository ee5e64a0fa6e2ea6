import { expect, test } from 'vitest';
import { Trust } from '../../src/take/trust.ts';

test('a file is looked at again after 200 ms, and at once when a new take opens', () => {
  const trust = new Trust();
  expect([trust.holdsForFile(1000, 1199), trust.holdsForFile(1000, 1200)]).toEqual([true, false]);
  trust.end(1250);
  expect([trust.holdsForFile(1200, 1251), trust.holdsForFile(1251, 1252)]).toEqual([false, true]);
});

test('under load a file is trusted for 2 s, and no longer once the load is over', () => {
  const trust = new Trust();
  for (let look = 0; look <= 200; look++) expect(trust.holdsForFile(4000, 5000)).toBe(false);
  expect([trust.holdsForFile(4000, 5001), trust.holdsForFile(3000, 5001)]).toEqual([true, false]);
  expect(trust.holdsForFile(4000, 5300)).toBe(false);
});

test('listings that find nothing get rarer before live calls only, and a change ends that', () => {
  const trust = new Trust();
  for (let listing = 0; listing < 30; listing++) trust.noteListing(200, false, 0);
  expect([99, 100].map((now) => trust.holdsForListing(false, now))).toEqual([true, false]);
  expect([1099, 1100].map((now) => trust.holdsForListing(true, now))).toEqual([true, false]);
  trust.noteListing(200, true, 0);
  expect(trust.holdsForListing(true, 100)).toBe(false);
  trust.end(1);
  expect(trust.holdsForListing(false, 2)).toBe(false);
});
