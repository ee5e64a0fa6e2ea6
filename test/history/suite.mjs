// A small test suite for `reprise run`, whose tests are in a file that a test can edit.
import { script } from '../support/agent.mjs';
import { echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

/** Each test is `{ says, model?, file?, cassette?, results? }`. One with a `file` gets a take of its own, once for each result. */
const RUNNER = script(`
  const { readFileSync } = await import('node:fs');
  const { tests, exit = 0 } = JSON.parse(readFileSync('plan.json', 'utf8'));
  const only = process.argv.includes('-t') ? process.argv.at(-1) : process.env.ONLY;
  const control = (path, method, body) =>
    fetch(process.env.REPRISE_URL + '/_reprise/takes' + path, { method, body }).then((reply) => reply.json());
  for (const [title, { says, model, file, cassette = file + '/' + title, results = ['passed'], lists }] of Object.entries(tests)) {
    if (only && title !== only) continue;
    if (!file) await say(says, model && { model });
    for (const result of file ? results : []) {
      const take = await control('', 'POST', JSON.stringify({ cassette, test: { file, title } }));
      if (lists) await fetch(take.env.OPENAI_BASE_URL + '/models' + lists);
      if (says) await say(says, model && { model }, take.env.OPENAI_BASE_URL);
      await control('/' + take.id + (result ? '?result=' + result : ''), 'DELETE');
    }
  }
  process.exitCode = exit;`).at(-1);

export async function project() {
  const box = await sandbox((request, response) =>
    request.method === 'GET' ? response.end('[]') : echo(request, response),
  );
  box.write('suite.mjs', RUNNER);
  const json = async (...words) => JSON.parse((await box.reprise([...words, '--json'])).stdout);
  return {
    ...box,
    json,
    run(tests, { exit, flags = [], words = [], env } = {}) {
      const entries = Object.entries(tests).map(([title, test]) => [title, test.length ? { says: test } : test]);
      box.write('plan.json', { exit, tests: Object.fromEntries(entries) });
      return box.reprise(['run', ...flags, '--', 'node', 'suite.mjs', ...words], { env });
    },
  };
}
