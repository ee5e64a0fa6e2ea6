import { describe, expect, test } from 'vitest';
import { occurrences } from '../../src/core/edit.ts';
import { ReplyText } from '../../src/wire/reply-text.ts';
import { data } from '../support/providers.mjs';

const sse = (events) => ({ framing: 'sse', frames: events.map(data) });
const replaced = (reply, from, text) =>
  ReplyText.of(reply, true).edit((all) => occurrences(all, from).map((span) => ({ ...span, text })));
const eventsIn = (frames) => frames.map((frame) => JSON.parse(frame.slice(6)));
const TEXT = 'Say "é\\" and\nthen open /old/shop/cart.ts, twice: /old/shop/cart.ts';

describe('a long stream whose frames are laid out alike', () => {
  test.each([
    ['choices', (index, content) => ({ choices: [{ index, delta: { content } }] }), (e) => e.choices[0].delta.content],
    ['blocks', (index, text) => ({ type: 'delta', index, delta: { text } }), (e) => e.delta.text],
    ['types', (index, delta) => ({ type: `kind ${index}`, delta }), (e) => e.delta],
    ['thoughts', (index, text) => ({ parts: [{ text, thought: index ? 'yes' : 'no' }] }), ({ parts }) => parts[0].text],
  ])('keeps interleaved %s apart, and edits each across its deltas', (_, event, textOf) => {
    for (const size of [1, 2, 3, 5]) {
      const cuts = TEXT.match(new RegExp(`.{1,${size}}`, 'gs'));
      const events = cuts.flatMap((cut, n) =>
        [0, 1].map((index) => ({ n: n * 37, pad: 'x'.repeat(n % 5), ...event(index, cut) })),
      );
      const edited = eventsIn(replaced(sse(events), '/old/shop', 'C:\\new'));
      for (const index of [0, 1]) {
        const own = edited.filter((_, at) => at % 2 === index);
        expect(own.map(textOf).join('')).toBe(TEXT.replaceAll('/old/shop', 'C:\\new'));
      }
      expect(edited.map(({ n, pad }) => [n, pad])).toEqual(events.map(({ n, pad }) => [n, pad]));
    }
  });

  test.each([
    ['a value in every frame', (word) => ({ id: word, delta: 'a' })],
    ['a value in some frames', (word, n) => ({ id: n % 10 > 6 ? word : 'other', delta: 'a' })],
    ['a key', (word) => ({ [word]: 1, delta: 'a' })],
    ['a type', (word) => ({ type: word, delta: 'a' })],
  ])('edits every repeat of %s', (_, event) => {
    const stream = (word) => sse(Array.from({ length: 40 }, (_, n) => event(word, n)));
    expect(replaced(stream('secret'), 'secret', 'hidden')).toEqual(stream('hidden').frames);
  });

  test.each(['\\q', '\t', '"'])('reads a frame that %j breaks as plain text', (fault) => {
    const reply = sse(Array.from({ length: 40 }, () => ({ delta: 'a' })));
    reply.frames[30] = `data: {"delta":"${fault} secret"}\n\n`;
    expect(replaced(reply, 'secret', '"')[30]).toBe(`data: {"delta":"${fault} ""}\n\n`);
  });
});
