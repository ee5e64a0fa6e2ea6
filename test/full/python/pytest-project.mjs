import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { scriptedCompletion } from '../../../examples/scripted-model.mjs';
import { sendJson } from '../../support/chat.mjs';
import { CLI, sandbox, tempFolder } from '../../support/sandbox.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const PYTHON = here('../../../.venv/bin/python');
/** The plugin's source, and a Python that can find no host but this machine. */
const PLUGIN = {
  PYTHONPATH: [here('../../../integrations/pytest'), here('offline')].join(path.delimiter),
  PYTEST_PLUGINS: 'pytest_reprise.plugin',
};

/** The example suite, or with `source` one file of tests, in a project that has the command in node_modules. */
export async function project(source) {
  const box = await sandbox(({ json }, response) => sendJson(response, scriptedCompletion(json)));
  if (source) {
    box.write('pytest.ini', '[pytest]');
    box.write('test_it.py', `${readFileSync(here('pytest_preamble.py'), 'utf8')}\n${source}`);
  } else cpSync(here('../../../examples/pytest'), box.cwd, { recursive: true });
  mkdirSync(`${box.cwd}/node_modules/.bin`, { recursive: true });
  symlinkSync(CLI, `${box.cwd}/node_modules/.bin/reprise`);

  const temp = tempFolder();
  const proxyNotes = () =>
    readdirSync(temp, { recursive: true }).filter((name) => /^reprise-runners.*json$/.test(name));

  async function pytest(args = [], env = {}, { before = [], cwd = box.cwd } = {}) {
    const [program, ...words] = [...before, PYTHON, '-m', 'pytest', '-rA', '--tb=short', ...args];
    const own = { TMPDIR: temp, ...PLUGIN, OPENAI_BASE_URL: `${box.upstream.url}/v1`, COLUMNS: '160' };
    const child = spawn(program, words, { cwd, env: { ...box.env, ...own, ...env }, timeout: 100_000 });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    // The background proxy ends just after pytest.
    await expect.poll(proxyNotes, { timeout: 20_000 }).toEqual([]);
    return { code, output: stdout + stderr, result: /=+ (\d.*) in [\d.]+s/.exec(stdout)?.[1] ?? stdout + stderr };
  }
  return { ...box, pytest };
}
