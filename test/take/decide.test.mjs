import { expect, test } from 'vitest';
import { MODE_TABLE } from '../../src/core/mode-table.ts';
import { decide } from '../../src/take/decide.ts';

const match = { entry: 'a recording' };
const obstacle = { why: 'a write was replayed' };
const FACTS = {
  scripted: { script: () => 'a fake' },
  recorded: { find: () => match },
  stale: { isStale: () => true },
  blocked: { obstacle: () => obstacle },
};

test.for([
  ['replay', 'scripted recorded', { kind: 'script', answer: 'a fake' }],
  ['replay', 'recorded stale', { kind: 'replay', match }],
  ['replay', '', { kind: 'miss' }],
  ['replay', 'blocked', { kind: 'miss', obstacle }],
  ['auto', 'recorded blocked', { kind: 'replay', match }],
  ['auto', 'recorded stale', { kind: 'live', stale: match }],
  ['auto', 'recorded stale blocked', { kind: 'replay', match }],
  ['auto', '', { kind: 'live' }],
  ['auto', 'blocked', { kind: 'miss', obstacle }],
  ['record', 'recorded', { kind: 'live' }],
  ['passthrough', 'scripted', { kind: 'script', answer: 'a fake' }],
])('in %s, a request that is "%s" gets %j', ([mode, facts, expected]) => {
  const input = Object.assign({ mode: MODE_TABLE[mode], find() {} }, ...facts.split(' ').map((name) => FACTS[name]));
  expect(decide(input)).toEqual(expected);
});
