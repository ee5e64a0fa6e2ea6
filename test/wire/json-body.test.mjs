import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonBodyParser } from '../../src/wire/json-body.ts';
import { stringifyExactly } from '../../src/wire/json-number.ts';

const SETTINGS = { seed: 7, numRuns: 300 };
const parse = (text, parser = new JsonBodyParser(512)) => parser.parse(Buffer.from(text));
const value = fc.oneof(
  fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...'ab"\\,:[]{} '), minLength: 32, maxLength: 40 }),
);

function byJsonParse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

test('a run of bodies that share their parts is read as JSON.parse reads it', () => {
  const turn = fc.record({ picks: fc.array(fc.nat(4)), indent: fc.constantFrom('', '\t', '\r\n ') });
  fc.assert(
    fc.property(fc.array(value, { minLength: 5, maxLength: 5 }), fc.array(turn), (pool, turns) => {
      const parser = new JsonBodyParser(512);
      for (const { picks, indent } of turns) {
        const messages = picks.map((pick) => pool[pick]);
        const text = JSON.stringify({ system: messages[0], messages, n: picks.length }, null, indent);
        expect(parse(text, parser)).toEqual(JSON.parse(text));
      }
    }),
    SETTINGS,
  );
});

test('a known body with one character changed is JSON only if JSON.parse says so', () => {
  const body = { system: 'Answer in "few" words, and [be] {kind}.', messages: [{ content: 'x'.repeat(32) }, 1, null] };
  const text = JSON.stringify(body);
  const parser = new JsonBodyParser(512);
  for (let at = 0; at <= text.length; at++) {
    for (const character of ['', ...'"\\,:[]{} 1']) {
      for (const changed of [0, 1].map((cut) => text.slice(0, at) + character + text.slice(at + cut))) {
        parse(text, parser);
        expect(parse(changed, parser), changed).toEqual(byJsonParse(changed));
      }
    }
  }
});

test.each([
  ['9007199254740993', '9007199254740992', false],
  ['0.10000000000000000001', '0.1', false],
  ['1e400', '2e400', false],
  ['1e-400', '0', false],
  ['1.50e2', '150', true],
  ['12345678901234567890.0', '1.234567890123456789e19', true],
])('%s and %s are equal: %s', (a, b, isEqual) => {
  const [first, second] = [a, b].map((number) => stringifyExactly(parse(`{"list":[{"n":${number}}]}`)));
  expect(first === second).toBe(isEqual);
});

test('a long number beside megabytes of escapes is read', () => {
  const text = '\n'.repeat(6e6);
  expect(parse(JSON.stringify([{ text, score: 0.1 + 0.2 }]))[0].text).toHaveLength(text.length);
});

test('__proto__ is a key like any other, and bytes that are not UTF-8 are not JSON', () => {
  expect(Object.keys(parse('\ufeff{"__proto__":{"a":1}}'))).toEqual(['__proto__']);
  expect(parse(Buffer.from('{"a":"\xff"}', 'latin1'))).toBeUndefined();
});

test('long parts of one length that differ in one byte are told apart, in any order', () => {
  const parser = new JsonBodyParser(512);
  const text = (at) => `${'a'.repeat(at)}b${'a'.repeat(5000 - at)}`;
  for (const places of [
    [1, 2, 3],
    [3, 2, 1],
    [2, 2, 4999],
  ]) {
    const body = { messages: places.map((at) => ({ content: text(at) })) };
    expect(parser.parse(Buffer.from(JSON.stringify(body)))).toEqual(body);
  }
});

test('a history is read right after other requests have pushed it out of the cache', () => {
  const parser = new JsonBodyParser(512);
  const history = { messages: [40, 2000, 50].map((length) => ({ content: 'é'.repeat(length) })) };
  for (const round of [0, 2, 7, 0]) {
    expect(parse(JSON.stringify(history), parser)).toEqual(history);
    const filler = Array.from({ length: round }, (_, index) => 'x'.repeat(5e6 + round * 10 + index));
    expect(parse(JSON.stringify({ filler }), parser).filler).toHaveLength(round);
  }
});
