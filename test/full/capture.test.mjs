// Real SDKs and frameworks, made at import, are recorded from a loopback model and replayed elsewhere with no key.
import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { ROUTES } from '../../src/upstream/routes.ts';
import { OFFLINE } from '../server/intercept/clients.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { echoSockets } from '../support/sockets.mjs';
import { expectPass, project as nodeProject, RUNNERS } from '../testing/fixtures/runners.mjs';
import { project as pythonProject } from './python/pytest-project.mjs';

const here = (name) => fileURLToPath(new URL(`capture/${name}`, import.meta.url));
const NAMES = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'GEMINI_API_KEY', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
const KEYS = Object.fromEntries(NAMES.map((name) => [name, `made-up-${name.length}-for-recording`]));

/** Another Reprise, with a script, speaks every provider's API. The route `xai` echoes on a WebSocket. */
async function recordingVariables() {
  const model = await (await sandbox()).open('replay', { script: here('model.json') });
  const sockets = await startUpstream();
  echoSockets(sockets.server);
  const upstreams = [...ROUTES.keys()].map(
    (route) => `${route}=${route === 'xai' ? sockets.url : `${model.url}/${route}`}`,
  );
  return { ...KEYS, REPRISE_UPSTREAM: upstreams.join(',') };
}

test('pytest: SDKs, HTTP libraries and frameworks', async () => {
  const [laptop, ci] = [await pythonProject('pass'), await pythonProject('pass')];
  const run = async (box, args, env) => {
    cpSync(here('python'), box.cwd, { recursive: true });
    const { result, output } = await box.pytest(['--reprise', ...args], { OPENAI_BASE_URL: undefined, ...env });
    expect(result, output).toMatch(/^38 passed/);
    expect(output).not.toMatch(/^! /m);
    return output;
  };
  expect(await run(laptop, [], await recordingVariables())).toContain('0 replayed, 56 recorded');
  cpSync(laptop.dir, ci.dir, { recursive: true });
  expect(new Set(Object.keys(ci.files()).map((file) => file.split('/')[1])).size).toBe(38);
  expect(await run(ci, ['-n', '2'], { CI: 'true' })).toContain('56 replayed, 0 recorded');
  expect(ci.upstream.seen).toEqual([]);
});

const PACKAGES = [
  '@ai-sdk/openai',
  '@anthropic-ai/sdk',
  '@aws-sdk/client-bedrock-runtime',
  '@openai/agents',
  'ai',
  'ollama',
];
const SUITE = `
  import assert from 'node:assert/strict';
  import { CLIENTS } from './agents.mjs';
  import { plain, together } from './runner.mjs';
  const asking = (city, answer) =>
    Object.entries(CLIENTS).map(([name, ask]) => [name, async () => assert.equal(await ask('Where is ' + city + '?'), answer)]);
  for (const [name, body] of asking('Oslo', 'Norway.')) plain(name, body);
  together('at once', Object.fromEntries(asking('Lima', 'Peru.')));`;

test.for(Object.keys(RUNNERS))('%s: SDKs and frameworks', async (runner) => {
  const [laptop, ci] = [await nodeProject(runner, undefined, PACKAGES), await nodeProject(runner, undefined, PACKAGES)];
  const run = async (box, env) => {
    cpSync(here('node'), box.cwd, { recursive: true });
    cpSync(here(`../../testing/fixtures/suites/${runner}.mjs`), `${box.cwd}/runner.mjs`);
    box.write('it.test.js', SUITE);
    const NODE_OPTIONS = `${OFFLINE.NODE_OPTIONS} --experimental-vm-modules`;
    const result = await box.run(RUNNERS[runner].setUp(box), { env: { NODE_OPTIONS, ...env } });
    expectPass(result);
    return result.output;
  };
  expect(await run(laptop, await recordingVariables())).toContain('✓ reprise: 0 replayed, 12 recorded');
  cpSync(laptop.dir, ci.dir, { recursive: true });
  expect(ci.cassettes()).toHaveLength(12);
  expect(await run(ci, { CI: 'true' })).toContain('✓ reprise: 12 replayed, 0 recorded');
  expect(ci.upstream.seen).toEqual([]);
});
