import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, tempFolder } from '../support/sandbox.mjs';
import { here, startServer } from '../transports/mcp/three-ways.mjs';

const SUITE = here('../../../node_modules/@modelcontextprotocol/conformance/dist/index.js');

/** Every scored check of every scenario, the pending ones too, as "id: status". */
async function score(url) {
  const cwd = tempFolder();
  const args = [SUITE, 'server', '--url', url, '--suite', 'all', '--output-dir', cwd];
  // The exit code only repeats what the checks say.
  await new Promise((resolve) => execFile(process.execPath, args, { cwd, env: {}, timeout: 60_000 }, resolve));
  return readdirSync(cwd)
    .flatMap((scenario) => JSON.parse(readFileSync(path.join(cwd, scenario, 'checks.json'), 'utf8')))
    .filter(({ status }) => status !== 'INFO')
    .map(({ id, status, errorMessage }) => [id, status, errorMessage].filter(Boolean).join(': '))
    .sort();
}

test('the conformance suite scores the same direct, through the proxy and from replay', async () => {
  const server = await startServer(here('conformance-server.mjs'));
  const direct = await score(`${server.url}/mcp`);
  expect(direct.filter((check) => check.endsWith('SUCCESS'))).toHaveLength(44);

  const box = await sandbox();
  const recorder = await box.serve('record', ['--upstream', `fixture=${server.url}/mcp`]);
  expect(await score(`${recorder.url}/mcp/fixture`)).toEqual(direct);
  await recorder.stop();
  await server.stop();

  const player = await box.serve('replay');
  expect(await score(`${player.url}/mcp/fixture`)).toEqual(direct);
  expect((await player.stop()).stderr).toContain('0 recorded, 0 missed');
});
