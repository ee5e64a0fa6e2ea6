// Whatever gitleaks finds in a corpus of made-up leaks is in no cassette, and `reprise check` finds it too.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { sandbox, tempFolder } from '../support/sandbox.mjs';
import { everythingIn } from '../support/secrets.mjs';
import { GITLEAKS, leakCorpus } from './leak-corpus.mjs';

const CORPUS = leakCorpus(process.env.REPRISE_SEED ?? '1');

function gitleaks(folder) {
  const report = path.join(tempFolder(), 'report.json');
  execFileSync(GITLEAKS, ['dir', folder, '--exit-code=0', '--log-level=error', `--report-path=${report}`]);
  return JSON.parse(readFileSync(report, 'utf8'));
}

/** What gitleaks finds in the corpus, each with its text's place there. */
function findings(box) {
  for (const [index, text] of CORPUS.entries()) box.write(`corpus/${index}.txt`, text);
  const found = gitleaks(path.join(box.cwd, 'corpus')).map((each) => ({
    ...each,
    index: Number(path.parse(each.File).name),
  }));
  expect(found.length).toBeGreaterThan(800);
  expect(new Set(found.map(({ RuleID }) => RuleID)).size).toBeGreaterThan(150);
  return found;
}

const described = ({ RuleID, Match }) => `${RuleID}: ${Match}`;

test.each([
  ['a prompt that the model repeats', echo, (text) => chat(text), undefined],
  [
    "an API's reply",
    ({ json }, response) => sendJson(response, { text: CORPUS[json.index] }),
    (_, index) => ({ index }),
    '/openai/files',
  ],
])('no leak in %s reaches a cassette', async (_, answer, bodyOf, path) => {
  const box = await sandbox(answer);
  const found = findings(box);
  for (const mode of ['record', 'replay']) {
    const proxy = await box.open(mode);
    for (const [index, text] of CORPUS.entries())
      expect((await ask(proxy, bodyOf(text, index), { path })).status).toBe(200);
  }
  const stored = everythingIn(box.dir);
  expect(found.filter(({ Secret }) => stored.includes(JSON.stringify(Secret).slice(1, -1))).map(described)).toEqual([]);
  // gitleaks takes whatever follows `curl -u` or a PEM header for a secret, a placeholder too.
  expect(
    gitleaks(box.dir)
      .filter(({ Secret }) => !Secret.includes('REDACTED__'))
      .map(described),
  ).toEqual([]);
  expect((await box.reprise(['check'])).code).toBe(0);
});

test('check names every cassette in which gitleaks would find a leak', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Hello')));
  const found = findings(box);
  const proxy = await box.open('record');
  await ask(proxy, chat('Hi'));
  await proxy.stop();
  const cassette = JSON.parse(Object.values(box.files())[0]);
  for (const [index, text] of CORPUS.entries()) {
    cassette.exchanges[0].request.body = chat(text);
    box.write(`cassettes/leak${index}/hi.json`, cassette);
  }
  const { stdout } = await box.reprise(['check', '--json']);
  expect(found.filter(({ index }) => !stdout.includes(`leak${index}/`)).map(described)).toEqual([]);
});
