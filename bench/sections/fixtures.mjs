import { execFile } from 'node:child_process';
import { cpSync, existsSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { whole } from '../compare.mjs';
import { reprise } from '../servers/reprise.mjs';

const ROOT = path.join(import.meta.dirname, '../..');
const PYTHON = path.join(ROOT, '.venv/bin/python');
const node = (...args) => [process.execPath, ...args];
const each = (count, body) => `for (let n = 0; n < ${count}; n++) test(\`case \${n}\`, ${body});`;

/** `source` gives a file of empty tests, which ask for the fixture if `uses`. */
const RUNNERS = {
  Vitest: {
    file: 'shop.test.mjs',
    command: node(path.join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'),
    source: (count, uses) =>
      `import { test } from '${uses ? 'reprise-proxy/vitest' : 'vitest'}';${each(count, `(${uses ? '{ reprise }' : ''}) => {}`)}`,
  },
  Jest: {
    file: 'shop.test.js',
    command: node(path.join(ROOT, 'node_modules/jest/bin/jest.js'), '--no-watchman', '--no-cache', '--transform={}'),
    source: (count, uses) =>
      uses
        ? `const { useReprise } = require('reprise-proxy/jest');${each(count, 'async () => { await useReprise(); }')}`
        : each(count, '() => {}'),
  },
  'node:test': {
    file: 'shop.test.mjs',
    command: node('--test'),
    source: (count, uses) =>
      `import { test } from 'node:test';${uses ? "import { useReprise } from 'reprise-proxy/node-test';" : ''}${each(count, uses ? '(t) => useReprise(t)' : '() => {}')}`,
  },
  // The .venv of docs/architecture.md.
  ...(existsSync(PYTHON) && {
    pytest: {
      file: 'test_shop.py',
      command: [PYTHON, '-m', 'pytest', '-q', '-W', 'ignore', '-p', 'pytest_reprise.plugin'],
      source: (count, uses) =>
        `import pytest\n@pytest.mark.parametrize("n", range(${count}))\ndef test_case(n${uses ? ', reprise' : ''}): pass\n`,
    },
  }),
};

/** A whole run in a new project, with no proxy started beforehand. Gives its ms. */
async function run(lab, name, count, uses) {
  const { file, command, source } = RUNNERS[name];
  const project = `${name.replace(':', '-')}-${count}-${uses}`;
  const [cwd, bin] = [lab.folder(project), lab.folder(project, 'node_modules', '.bin')];
  // Vitest would compile a linked package as if it were the project's own code.
  const installed = path.join(bin, '../reprise-proxy');
  for (const part of ['package.json', 'dist', 'schemas'])
    cpSync(path.join(ROOT, part), path.join(installed, part), { recursive: true });
  symlinkSync(path.join(ROOT, 'node_modules/vitest'), path.join(bin, '../vitest'));
  symlinkSync(path.join(installed, 'dist/cli.js'), path.join(bin, 'reprise'));
  writeFileSync(path.join(cwd, 'package.json'), '{}');
  writeFileSync(path.join(cwd, file), source(count, uses));
  const python = { PYTHONPATH: path.join(ROOT, 'integrations/pytest'), PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' };
  const start = performance.now();
  await promisify(execFile)(command[0], command.slice(1), { cwd, env: { PATH: process.env.PATH, CI: '1', ...python } });
  return performance.now() - start;
}

export const fixtures = {
  name: 'fixtures',
  title: 'A run of empty tests with the fixture, and in brackets without: ms on the clock',
  rows: Object.keys(RUNNERS),
  servers: [reprise],
  async measure(lab, name) {
    const cell = async (count) => {
      const without = await run(lab, name, count, false);
      return `${whole(await run(lab, name, count, true))} (${whole(without)})`;
    };
    return { '1 test': await cell(1), '2,000 tests': await cell(2000) };
  },
};
