// Small suites with one fault each, for any runner whose `test` is in scope.
import { echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** `taking(title, body, cassette)` makes a test with a take of its own. */
export const PRELUDE = `
const fs = process.getBuiltinModule?.('fs') ?? require('node:fs');
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const taking = (title, body, cassette = title) => [title, async () => {
  const takes = process.env.REPRISE_URL + '/_reprise/takes';
  const opening = JSON.stringify({ cassette, test: { file: 'suite', title } });
  const { id, url } = await (await fetch(takes, { method: 'POST', body: opening })).json();
  const say = (content, base = url + '/openai') => fetch(base + '/v1/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] }),
  }).then((reply) => reply.text(), String);
  const failure = await body(say, url).then(() => undefined, (error) => error);
  const report = await (await fetch(takes + '/' + id + '?result=' + (failure ? 'failed' : 'passed'), { method: 'DELETE' })).json();
  if (failure || !report.ok) throw failure ?? new Error('missed');
}];
`;

export const CLEAN = `
test(...taking('a', async (say) => { fs.writeFileSync('log.txt', String(Math.random())); await say('one'); }));
test(...taking('b', (say) => say('two at ' + new Date().toISOString() + ' for ' + crypto.randomUUID())));
`;

export const ORDERED = `
let language = 'English';
test(...taking('sets', async (say) => { language = 'French'; await say('one'); }));
test(...taking('reads', (say) => say('Answer in ' + language)));
`;

/** A project with `files`, recorded once by `recording`. `check` gives the JSON of `check --repeat`. */
export async function project(files, recording, env = {}) {
  const box = await sandbox((request, response) =>
    request.method === 'GET' ? response.end('[]') : echo(request, response),
  );
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const options = { env: { UPSTREAM: box.upstream.url, ...env } };
  const recorded = recording && (await box.reprise(['run', '--', ...recording], options));
  if (recorded?.code) throw new Error(recorded.stdout + recorded.stderr);
  box.upstream.seen.length = 0;
  return {
    ...box,
    async check(times, command, flags = []) {
      const { code, stdout, stderr } = await box.reprise(
        ['check', '--json', '--repeat', `${times}`, ...flags, '--', ...command],
        options,
      );
      if (!stdout) throw new Error(stderr);
      const result = JSON.parse(stdout);
      return { code, stderr, ...result, found: result.findings.map(({ kind, subject }) => `${kind}: ${subject}`) };
    },
  };
}
