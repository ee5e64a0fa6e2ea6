import { expect, test } from 'vitest';
import { CallLineage } from '../../../src/transports/mcp/order/call-lineage.ts';

test('a write came before a call exactly if the "after" lists lead to it, in whatever order a file has them', () => {
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const ids = Array.from({ length: 12 }, (_, number) => `w${number}`);
    const some = (limit) => [...new Set(Array.from({ length: limit && below(3) }, () => ids[below(limit)]))];
    const after = new Map(ids.map((id, number) => [id, number && below(2) ? [ids[number - 1]] : some(number)]));
    after.delete(ids[below(12)]);
    const inFile = [...after];
    inFile.push(...inFile.splice(below(11), 1));
    const lineage = new CallLineage();
    for (const [id, earlier] of inFile) lineage.add(id, earlier);

    const latest = some(12);
    const walked = new Set(latest);
    for (const id of walked) for (const earlier of after.get(id) ?? []) walked.add(earlier);
    expect(ids.filter(lineage.upTo(latest))).toEqual(ids.filter((id) => walked.has(id)));
  }
});
