import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const python = (box, mode, source) =>
  box.reprise(
    ['run', '--intercept', '--skip-hook', '--mode', mode, '--', here('../../.venv/bin/python'), '-c', source],
    {
      env: { PYTHONPATH: here('python/offline') },
    },
  );

test('Python clients with a hard-coded https URL record and replay', async () => {
  const box = await sandbox(echo);
  const source = `import runpy; runpy.run_path(${JSON.stringify(here('python/hard_coded.py'))})`;
  for (const [mode, summary] of [
    ['auto', '0 replayed, 3 recorded'],
    ['replay', '3 replayed, 0 recorded'],
  ]) {
    const { code, stdout, stderr } = await python(box, mode, source);
    expect(stderr).toContain(summary);
    expect(stdout).toBe('re: sdk\nre: requests\nre: strict\n');
    expect(code).toBe(0);
  }
  expect(box.upstream.seen).toHaveLength(3);
});

test('a refused host and a client with roots of its own are both named, though Python swallows the errors', async () => {
  const { code, stderr } = await python(
    await sandbox(),
    'replay',
    `
import certifi, contextlib, requests
for url in ["https://stats.test/", "https://api.openai.com/v1/models"]:
    with contextlib.suppress(requests.ConnectionError):
        requests.get(url, verify=certifi.where())
`,
  );
  expect(stderr).toContain('A call to stats.test was refused');
  expect(stderr).toContain("A client of api.openai.com did not accept this run's certificate");
  expect(code).toBe(1);
});
