import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanner } from '../../src/core/edit.ts';
import { Memo } from '../../src/core/memo.ts';

test('a scanner finds what its pattern finds, however common the lead is', () => {
  const pattern = /\/\w+(?:\/\w+)*/g;
  const scan = scanner('/', pattern);
  const parts = fc.array(fc.constantFrom('/', '/a', 'b', ' ', '/'.repeat(40), ' '.repeat(900)), { size: 'medium' });
  const property = fc.property(parts, (each) => {
    const text = each.join('');
    const found = [];
    scan(text, (match) => found.push([match.index, match[0]]));
    expect(found).toEqual([...text.matchAll(/\/\w+(?:\/\w+)*/g)].map((match) => [match.index, match[0]]));
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test('a memo leaves no trace on a message, and a copy of one does not get its result', () => {
  const memo = new Memo();
  for (let index = 0; index < 5000; index++) {
    const message = { role: 'user' };
    memo.get(message, () => 'first');
    expect(Reflect.ownKeys(message)).toEqual(['role']);
    expect([message, { ...message }].map((each) => memo.get(each, () => 'second'))).toEqual(['first', 'second']);
  }
});

test('many memos of one message each give their own result', () => {
  const message = {};
  const memos = Array.from({ length: 20 }, () => new Memo());
  for (const index of [...memos.keys(), 19, 12, 0, 1]) expect(memos[index].get(message, () => index)).toBe(index);
});
