import { expect, test } from 'vitest';
import { Neighbours } from '../../src/diagnose/nearest.ts';
import { Fingerprinter } from '../../src/match/fingerprinter.ts';
import { compileRules } from '../../src/match/rules.ts';
import { assistant, chat, user } from '../support/chat.mjs';

const fingerprinter = new Fingerprinter(compileRules([]));
const printOf = ([path, body]) =>
  fingerprinter.of({ method: 'POST', route: 'openai', path, query: '', headers: {}, form: 'json', body }, []);
const talk = (...messages) => ['/v1/chat/completions', chat(messages)];
const embed = (model, number) => ['/v1/embeddings', { model, input: `Where is parcel ${number}?` }];
const parcel = (number, more = '') => user(`Where is parcel ${number}?${more}`);
const opening = [user('Hello'), assistant('Hello')];

test.for([
  ['a reworded question', (number) => talk(parcel(number)), (number) => talk(parcel(number, ' Be brief.'))],
  [
    'a longer conversation after a common opening',
    (number) => talk(...opening, parcel(number)),
    (number) => talk(...opening, parcel(number), assistant('On its way.'), user('Thanks')),
  ],
  ['another embedding model', (number) => embed('small', number), (number) => embed('large', number)],
])('each of 600 misses with %s finds its own recording', ([, recorded, present]) => {
  const numbers = Array.from({ length: 600 }, (_, number) => number);
  const neighbours = new Neighbours(numbers.map((number) => ({ number, print: printOf(recorded(number)) })));
  expect(numbers.map((number) => neighbours.nearest(printOf(present(number)), () => false).number)).toEqual(numbers);
});
