// At these sizes, work that grows with the square of its input would outlast the test's time.
import { expect, test } from 'vitest';
import { mapChildren } from '../../src/core/json.ts';
import { HeldReplies, RenamedIds } from '../../src/take/held-replies.ts';

test('each of 50,000 keys of an object can change, and __proto__ stays a key', () => {
  const keys = ['__proto__', ...Array.from({ length: 50_000 }, (_, index) => `key${index}`)];
  const before = Object.fromEntries(keys.map((key) => [key, 1]));
  const after = mapChildren(before, (value) => ({ value }));
  expect(Object.keys(after)).toEqual(keys);
  expect(Object.getPrototypeOf(after)).toBe(Object.prototype);
  expect([before.key7, after.key7]).toEqual([1, { value: 1 }]);
});

test('each of 30,000 renamed ids is found in the URL that quotes it, and only as a whole word', () => {
  const ids = new RenamedIds();
  const get = (path, query = '') => ids.undo({ path, query, body: null })?.request;
  const paths = Array.from({ length: 30_000 }, (_, index) => {
    ids.note(new Map([[`job:new-${index}`, `job:old-${index}`]]), new HeldReplies());
    return get(`/v1/jobs/job:new-${index}/cancel`).path;
  });
  expect(paths.every((path, index) => path === `/v1/jobs/job:old-${index}/cancel`)).toBe(true);
  expect(get('/v1/jobs', 'after=job:new-12&before=job:new-1').query).toBe('after=job:old-12&before=job:old-1');
  expect(get('/v1/jobs/ajob:new-1', 'after=job:new-1x')).toBeUndefined();
});
