import { expect, test } from 'vitest';
import { compareAnswers } from '../../src/evaluate/compare.ts';
import { embedder } from '../../src/evaluate/embeddings.ts';
import { HARDER, MIXED, PAIRS, SUBTLE } from './pairs.mjs';

const says = (text) => [{ kind: 'assistant', text }];
const call = (name, text = '{}', id = 'a') => ({ kind: 'call', name, text, id });
/** The worst embedding model: all texts are alike to it. */
const embed = async (texts) => texts.map(() => [1]);
const kinds = async (...args) => (await compareAnswers(...args)).differences.map(({ kind }) => kind);

test.each([
  ['ids and the order of keys', [call('f', '{"a":1,"b":2}')], [call('f', '{ "b": 2, "a": 1 }', 'b')], []],
  ['reasoning', [{ kind: 'reasoning', text: 'Hm' }, ...says('Hi')], says('Hi\n'), []],
  ['the order of calls', [call('f'), call('g')], [call('g'), call('f')], ['tools']],
  ['a call more', [call('f', '{"a":1}')], [call('g'), call('f', '{"a":2}')], ['tools', 'arguments']],
  ['long numbers', [call('f', '{"n":9007199254740993}')], [call('f', '{"n":9007199254740992}')], ['arguments']],
  ['a JSON answer', says('{"mood":"calm"}'), says('{"mood":"tense"}'), ['fact']],
  ['no answer', says('Hi'), [], ['wording']],
  ['code', says('Run `rm -r a` for it.'), says('Run `rm a` for it.'), ['fact']],
])('%s', async (_, before, after, expected) => expect(await kinds(before, after, { embed })).toEqual(expected));

test("providers' words for one ending are the same", async () => {
  expect(await kinds([], [], { finish: ['stop', 'end_turn'] })).toEqual([]);
  expect(await kinds([], [], { finish: ['stop', 'max_tokens'] })).toEqual(['finish']);
});

const { paraphrase, unrelated, ...changed } = PAIRS;

test.each([...Object.values(changed).flat(), ...HARDER.changed, ...SUBTLE.changed, ...MIXED.changed])(
  '%s is not %s, whatever the embeddings say',
  async (a, b) => {
    expect(await kinds(says(a), says(b), { embed })).toEqual(['fact']);
    expect(await kinds(says(b), says(a), { embed })).toEqual(['fact']);
  },
);

test.each(paraphrase.slice(0, 4))('%s may be %s, but only with embeddings', async (a, b) => {
  expect(await kinds(says(a), says(b), { embed })).toEqual([]);
  expect(await kinds(says(a), says(b))).toEqual(['wording']);
});

test.each([[[]], [[{ embedding: [0] }]], [[{ embedding: 'AAAA' }]]])('%j is no embedding', async (data) => {
  await expect(embedder(async () => ({ data }), 'openai:m')(['a'])).rejects.toThrow('no usable embedding');
});
