import { expect, test } from 'vitest';
import { compareAnswers } from '../../../../src/kit/evals/answers/compare.ts';
import { embedder } from '../../../../src/kit/evals/answers/embeddings.ts';
import { changedFact } from '../../../../src/kit/evals/answers/facts/index.ts';
import { meaningComparer } from '../../../../src/kit/evals/answers/meaning.ts';
import { completion } from '../../../support/chat.mjs';
import { CHANGES, RESPELLINGS } from './pairs.mjs';

const says = (text) => [{ kind: 'assistant', text }];
const call = (name, text = '{}', id = 'a') => ({ kind: 'call', name, text, id });
/** The worst embedding model: all texts are alike to it. */
const alike = { data: [{ embedding: [1] }, { embedding: [1] }] };
const meaning = meaningComparer(async () => alike, { embeddings: 'local:m' });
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
])('%s', async (_, before, after, expected) => expect(await kinds(before, after, { meaning })).toEqual(expected));

test("providers' words for one ending are the same", async () => {
  expect(await kinds([], [], { finish: ['stop', 'end_turn'] })).toEqual([]);
  expect(await kinds([], [], { finish: ['stop', 'max_tokens'] })).toEqual(['finish']);
});

test.each(CHANGES)('%s is not %s, whatever the embeddings say', async (a, b) => {
  expect(await kinds(says(a), says(b), { meaning })).toEqual(['fact']);
  expect(await kinds(says(b), says(a), { meaning })).toEqual(['fact']);
});

test.each(RESPELLINGS)('%s may be %s, but only with embeddings', async (a, b) => {
  expect(await kinds(says(a), says(b), { meaning })).toEqual([]);
  expect(await kinds(says(a), says(b))).toEqual(['wording']);
});

test.each([[[]], [[{ embedding: [0] }]], [[{ embedding: 'AAAA' }]]])('%j is no embedding', async (data) => {
  await expect(embedder(async () => ({ data }), 'openai:m')(['a'])).rejects.toThrow('no usable embedding');
});

test.each([
  ['a free paraphrase', 'Tipping is not customary here.', 'People do not usually tip here.', 5, [], 1],
  ['a doubt that it confirms', 'The flat has a balcony.', 'The flat has a garden.', 4, ['fact'], 1],
  ['a light paraphrase', 'Shakespeare wrote Hamlet.', 'Hamlet was written by Shakespeare.', 0, ['fact'], 1],
  ['the same words in another spelling', "I can't do it.", 'I cannot do it!', 0, ['fact'], 1],
  ['a negation in other words', 'It is unavailable.', 'It is not available.', 5, [], 1],
  ['a changed number', 'It costs $5.', 'It costs $6.', 5, ['fact'], 0],
])('a judge and %s', async (_, a, b, score, expected, calls) => {
  const asked = [];
  const post = async (_route, path, body) => {
    if (path.endsWith('embeddings')) return alike;
    asked.push(body);
    return completion(JSON.stringify({ equivalence: { reason: 'Because.', score } }));
  };
  const judged = meaningComparer(post, { embeddings: 'local:m', judge: 'local:j' });
  expect(await kinds(says(a), says(b), { meaning: judged })).toEqual(expected);
  expect(asked).toHaveLength(calls);
});

test.each([
  ['Die Tür ist jetzt wieder offen.', 'Die Tür ist jetzt wieder zu.'],
  ['门是开的。', '门是关的。'],
  [`${'a-'.repeat(5000)} is open`, `${'a-'.repeat(5000)} is shut`],
  ['The constructor is open.', 'The __proto__ is open.'],
])('text that is not English prose is never taken for a paraphrase (%#)', async (a, b) => {
  expect(await kinds(says(a), says(b), { meaning })).toEqual(['fact']);
});

test.each([
  ['It costs $5.', 'The price is $6.', 'number'],
  ['It is for 2 adults and 3 children.', 'It is for 3 adults and 2 children.', 'number'],
  ['It is in stock.', "It isn't in stock.", 'negation'],
  ['Ask for Maria.', 'Please call Daniel.', 'name'],
  ['You get 1 free night.', 'A night is free.', undefined],
  ['Paris is the capital.', 'The capital is Paris.', undefined],
])('from %s to %s, the certain change is: %s', (a, b, kind) =>
  expect(changedFact(a, b)).toMatchObject({ kind: kind ?? 'words', isCertain: !!kind }),
);
