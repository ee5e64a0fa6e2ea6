// Whatever a file shortens comes back exactly.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the holes of stored frames
import { expect, test } from 'vitest';
import { parseTrajectory, printTrajectory } from '../../src/store/cassette/format.ts';
import { drawsFor } from '../learn/draws.mjs';
import { REPLIES } from '../support/providers.mjs';

const BITS = [
  'a',
  ' b',
  '. ',
  '\n',
  '"',
  '\\',
  '$',
  '{',
  '}',
  '${',
  '${id}',
  '${content}',
  '|',
  '<',
  '/',
  'é',
  '🌍',
  '\ud83d',
  '\u2028',
  '\0',
  'x'.repeat(90),
];
const KEYS = [
  'content',
  'text',
  'arguments',
  'input',
  'usage',
  'id',
  'index',
  'sequence_number',
  '$same',
  '$lines',
  '$text',
  '$json',
  '$literal',
  '__proto__',
];
const SPELLINGS = [
  (json) => json,
  (json) => json.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`).replaceAll('/', '\\/'),
  (json) => json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  (json) => json.replaceAll('é', '\\u00E9').replace(/\}$/, '   }'),
];

const recordingOf = (index, body, framing, frames) => ({
  id: `e${index}`,
  world: { now: 0, takeStart: 0, utcOffset: 0, folders: {} },
  request: {
    method: 'POST',
    route: 'openai',
    path: '/',
    query: '',
    headers: {},
    form: typeof body === 'string' ? 'text' : 'json',
    body,
  },
  reply: { status: 200, headers: {}, framing, frames, times: frames.map((_, at) => at >> 1) },
});

function recordingsFor(seed) {
  const { int } = drawsFor(seed);
  const pick = (list) => list[int(0, list.length - 1)];
  const texts = [];
  const text = () =>
    texts.length && !int(0, 2)
      ? pick(texts) + pick(['', '', 'more'])
      : texts[texts.push(Array.from({ length: pick([0, 1, 3, 40]) }, () => pick(BITS)).join('')) - 1];
  /** Gives a function, so that several frames can have one layout. */
  const shape = (depth) => {
    const kind = int(0, depth ? 5 : 2);
    if (kind < 3)
      return [
        text,
        () => pick([0, 1, 1700000000, -0.5]),
        (
          (fixed) => () =>
            fixed
        )(pick([null, true, text()])),
      ][kind];
    const children = Array.from({ length: int(0, 4) }, () => [pick(KEYS), shape(depth - 1)]);
    return () =>
      kind === 3
        ? children.map(([, make]) => make())
        : Object.fromEntries(children.map(([key, make]) => [key, make()]));
  };
  const messages = [];
  return Array.from({ length: 5 }, (_, index) => {
    const framing = pick(['sse', 'sse', 'lines', 'whole', 'socket']);
    const spell = pick(SPELLINGS);
    const frames = Array.from({ length: int(0, 4) }, () => [shape(2), shape(2)]).flatMap(([one, other]) =>
      Array.from({ length: int(1, 5) }, () => {
        const json = int(0, 9)
          ? spell(JSON.stringify({ id: 'x'.repeat(70), content: one(), delta: other() }))
          : text().toWellFormed();
        return framing === 'sse' ? `data: ${json}\n\n` : json;
      }),
    );
    messages.push({ role: pick(['user', 'assistant']), content: text(), input: shape(2)() });
    const body = pick([
      text(),
      [shape(2)()],
      ...Array(4).fill({ messages: messages.slice(int(0, 1)), [pick(KEYS)]: shape(3)() }),
    ]);
    return recordingOf(index, JSON.parse(JSON.stringify(body)), framing, frames);
  });
}

const essence = (recordings) =>
  recordings.map(({ request, reply }) => JSON.stringify([request.body, reply.frames, reply.times]));

test('any requests and frames', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const recordings = recordingsFor(seed);
    expect(essence(parseTrajectory(Buffer.from(printTrajectory(recordings)))), `seed ${seed}`).toEqual(
      essence(recordings),
    );
  }
});

test.for(Object.keys(REPLIES))('a long stream of %s takes under 30% of its bytes', (name) => {
  const { frames } = REPLIES[name]({ text: 'Some words, and more. '.repeat(50), stream: true });
  const file = printTrajectory([recordingOf(0, {}, 'sse', frames)]);
  expect(parseTrajectory(Buffer.from(file))[0].reply.frames).toEqual(frames);
  expect(file.length / frames.join('').length).toBeLessThan(0.3);
});

test('a run that would fill the memory is refused at once', () => {
  const file = JSON.parse(printTrajectory([recordingOf(0, {}, 'sse', [])]));
  Object.assign(file.exchanges[0].reply, { repeats: '9999999999', frames: ['x'] });
  expect(() => parseTrajectory(Buffer.from(JSON.stringify(file)))).toThrow('no memory left');
});
