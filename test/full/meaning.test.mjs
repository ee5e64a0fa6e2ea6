import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { meaningComparer } from '../../src/kit/evals/answers/meaning.ts';
import unseen from './unseen-pairs.json';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

test('with all-MiniLM-L6-v2, paraphrases pass and changed facts fail as often as docs/diff.md says', async () => {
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
    passed[kind] = 0;
    for (const [a, b] of pairs) if (!(await meaning(a, b)).difference) passed[kind]++;
  }
  const { paraphrase, 'reworded-change': reworded, ...changes } = passed;
  expect(paraphrase).toBeGreaterThanOrEqual(37);
  expect(reworded).toBeLessThanOrEqual(1);
  expect(changes).toEqual({ unrelated: 0, negation: 0, number: 0, word: 0, added: 0 });
});
