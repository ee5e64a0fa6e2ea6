import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { differingLines } from '../../src/match/differing-lines.ts';
import { Entry } from '../../src/take/entry.ts';
import { ask, chat, completion, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { afterTool, CI, expectAll, LINUX, turns, visit } from './machines.mjs';

const FIXED_ID = '0b9f3c1e-5d27-4a86-9c40-7e1f2a6b8d35';
const filler = 'A line that is the same on every run, and says nothing.\n'.repeat(5);
/** Each on a line of its own, among equal ones. */
const apart = (...lines) => `${filler}${lines.join(`\n${filler}`)}\n${filler}`;

test('a request that differs only in slots replays with no scan of its recording, and one that differs is scanned', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const body = (m, more = '') => afterTool(apart(`${m.root}/a.ts`, m.ids[0], m.now.toISOString()) + more);
  const then = await visit(box, 'record', LINUX);
  await ask(then.proxy, body(then));
  await then.proxy.stop();

  const scans = vi.spyOn(Entry.prototype, 'scan');
  onTestFinished(() => scans.mockRestore());
  const now = await visit(box, 'replay', CI);
  expect((await ask(now.proxy, body(now))).outcome).toBe('replayed');
  expect(scans).not.toHaveBeenCalled();
  expect((await ask(now.proxy, body(now, '!'))).outcome).toBe('missed');
  expect(scans).toHaveBeenCalled();
});

test('a value that has changed cannot stand unchanged in equal text', () =>
  expectAll('missed', {
    'a UUID on another line': (m) => apart(FIXED_ID, m.either(FIXED_ID, m.ids[0])),
    'a UUID in another message': (m) => ({ body: turns(FIXED_ID, 'Yes?', m.either(FIXED_ID, m.ids[0])) }),
    'a UUID in a key': (m) => ({
      body: chat(m.either(FIXED_ID, m.ids[0]), { tools: [{ parameters: { [FIXED_ID]: 1 } }] }),
    }),
    'a port without its host': (m) => apart(`localhost:${m.either(41234, 50111)}`, 'Use port 41234.'),
    'a port as a number': (m) => ({
      body: chat([
        user(`localhost:${m.either(41234, 50111)}`),
        { role: 'user', content: [{ input: { port: 41234 } }] },
      ]),
    }),
    'the day of the recording': (m) => apart(`Today is ${m.now.toISOString().slice(0, 10)}.`, 'Due on 2026-03-04.'),
  }));

test('a path that is equal on both runs keeps its folder in the reply', () =>
  expectAll('replayed', {
    pinned: (m) => ({ text: apart(`${m.root}/a.ts`, `${LINUX.root}/b.ts`), says: `${m.root}/a.ts ${LINUX.root}/b.ts` }),
  }));

test('an id that was equal in an earlier conversation cannot be another in a later one', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const outcomes = [];
  for (const [mode, machine] of [
    ['record', LINUX],
    ['replay', CI],
  ]) {
    const here = await visit(box, mode, machine);
    for (const text of [apart(`Order ${FIXED_ID}`), `Refund ${here.either(FIXED_ID, here.ids[0])}`])
      outcomes.push((await ask(here.proxy, chat(text))).outcome);
  }
  expect(outcomes).toEqual(['recorded', 'recorded', 'replayed', 'missed']);
});

test('cutting two texts down to their differing lines loses no difference', () => {
  const line = fc.constantFrom('', 'a', 'ab', 'b'.repeat(5000), `${'b'.repeat(4999)}c`);
  const text = fc.array(line, { maxLength: 6 }).map((lines) => lines.join('\n'));
  fc.assert(
    fc.property(text, text, (a, b) => {
      const [x, y] = differingLines(a, b, () => true);
      expect(x === y).toBe(a === b);
      expect(differingLines(a, b, () => false)).toEqual([a, b]);
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(differingLines('1\n2\nx\n4\n', '1\n2\ny\n4\n', () => true)).toEqual(['…\nx\n…\n', '…\ny\n…\n']);
});
