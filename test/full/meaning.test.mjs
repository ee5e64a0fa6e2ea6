import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { meaningComparer } from '../../src/kit/evals/answers/meaning.ts';
import unseen from './unseen-pairs.json';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

test('with all-MiniLM-L6-v2, and no judge, the pairs pass as often as docs/diff.md says', async () => {
  const server = spawn(here('../../.venv/bin/python'), [here('python/embeddings.py')], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void server.kill());
  const ended = once(server, 'close').then(() => Promise.reject(new Error('The embeddings server did not start.')));
  const url = String(await Promise.race([once(server.stdout, 'data'), ended])).trim();
  const post = async (_, path, body) =>
    (await fetch(url + path, { method: 'POST', body: JSON.stringify(body) })).json();
  const meaning = meaningComparer(post, { embeddings: 'local:all-MiniLM-L6-v2' });

  const passed = {};
  for (const [kind, pairs] of Object.entries(unseen.pairs)) {
    const results = [];
    for (const [a, b] of pairs) results.push(await meaning(a, b));
    const close = results.filter(({ similarity }) => similarity >= 0.85);
    passed[kind] = [close.length, results.filter(({ difference }) => !difference).length];
  }
  expect(passed).toEqual({
    paraphrase: [expect.closeTo(73, -1), 0],
    unrelated: [0, 0],
    negation: [expect.closeTo(14, -1), 0],
    number: [expect.closeTo(18, -1), 0],
    word: [expect.closeTo(24, -1), 0],
    'reworded-change': [expect.closeTo(18, -1), 0],
    added: [expect.closeTo(6, -1), 0],
  });
});
