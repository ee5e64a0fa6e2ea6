import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { CLEAN, ORDERED, PRELUDE, project } from '../app/hygiene/suites.mjs';

const inCheckout = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

const RACING = `
let customer;
const serve = (name, ms) => async (say) => { customer = name; await sleep(ms); await say('Greet ' + customer); };
test.concurrent(...taking('ana', serve('Ana', 400)));
test.concurrent(...taking('bo', async (say) => { await sleep(150); await serve('Bo', 0)(say); }));
`;

// Through npm, so that the check cannot see the runner in the command.
describe.each([
  ['vitest', 'vitest run --globals --maxConcurrency 5', 'vitest run --globals --maxConcurrency 1'],
  ['jest', 'jest --maxWorkers 2', 'jest --maxConcurrency 1'],
])('%s', (_, usual, serial) => {
  test.each([
    ['nothing', CLEAN, []],
    ['order dependence', ORDERED, ['order-dependence: suite > reads']],
    ['a race', RACING, ['race: suite > ana']],
  ])('finds %s', async (_, tests, expected) => {
    const scripts = { test: usual, serial };
    const env = { npm_config_update_notifier: 'false' };
    const box = await project({ 'package.json': { scripts }, 'a.test.js': PRELUDE + tests }, null, env);
    symlinkSync(inCheckout('node_modules'), path.join(box.cwd, 'node_modules'));
    expect((await box.reprise(['run', '--', 'npm', 'run', 'serial'], { env })).code).toBe(0);
    const { found, runs } = await box.check(4, ['npm', 'test']);
    expect(found).toEqual(expected);
    expect(runs.map(({ arrangement }) => arrangement)).toEqual(['as given', 'as given', 'serial', 'shuffled']);
  });
});

describe('node --test', () => {
  const grouped = (options, tests) => `describe('all', ${options}, async () => { await null; ${tests} });`;
  const racing = grouped('{ concurrency: !process.env.SERIAL }', RACING.replaceAll('.concurrent', ''));
  const ESM = "import test, { describe } from 'node:test';";
  test.each([
    ['nothing', 'mjs', ESM, `${CLEAN} await test('waited for', (t) => t.test('inner'));`, []],
    ['order dependence', 'mjs', ESM, ORDERED, ['order-dependence: suite > reads']],
    [
      'order dependence in a group',
      'cjs',
      "const { it: test, describe } = require('node:test');",
      grouped('{}', ORDERED),
      ['order-dependence: suite > reads'],
    ],
    ['a race', 'mjs', ESM, racing, ['race: suite > ana']],
  ])('finds %s', async (_, extension, imports, tests, expected) => {
    const command = [process.execPath, '--test', '--test-concurrency', '2'];
    const box = await project({ [`a.test.${extension}`]: imports + PRELUDE + tests });
    expect((await box.reprise(['run', '--', ...command], { env: { SERIAL: '1' } })).code).toBe(0);
    const { found, runs } = await box.check(5, command);
    expect(found).toEqual(expected);
    expect(runs.slice(2)).toMatchObject(
      ['serial', 'shuffled', 'shuffled'].map((arrangement) => ({ arrangement, tests: 2 })),
    );
  });
});

const CONFTEST = `
import json, os, pytest
from urllib.request import Request, urlopen

def call(url, body=None, method="POST"):
    try:
        return json.load(urlopen(Request(url, json.dumps(body).encode(), {"content-type": "application/json"}, method=method)))
    except OSError:
        return None

@pytest.fixture
def say(request):
    takes, title = os.environ["REPRISE_URL"] + "/_reprise/takes", request.node.name
    take = call(takes, {"cassette": title, "test": {"file": "suite", "title": title}})
    yield lambda text, base=take["url"] + "/openai": call(
        base + "/v1/chat/completions", {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]})
    assert call(takes + "/" + take["id"], method="DELETE")["ok"]
`;
const PYTEST = [inCheckout('.venv/bin/python'), '-m', 'pytest', '-q', '-p', 'no:randomly'];

describe('pytest', () => {
  const run = async (tests, recording) => {
    // The hook would bring a call around the proxy back to it.
    const env = { REPRISE_SKIP_HOOK: '1' };
    const box = await project({ 'conftest.py': CONFTEST, 'test_a.py': tests.join('\n') }, recording, env);
    return { ...(await box.check(4, [...PYTEST, ...(recording.includes('-n0') ? ['-n2'] : [])])), box };
  };

  test('finds nothing in a clean suite under xdist', async () => {
    const tests = ['def test_a(say): say("one")', 'def test_b(say): say("two")'];
    expect(await run(tests, [...PYTEST, '-n0'])).toMatchObject({ code: 0, found: [], runs: { length: 4 } });
  });

  test('finds a race between workers', async () => {
    const tests = [
      'import time, pathlib',
      'def serve(say, name, wait): pathlib.Path("who").write_text(name); time.sleep(wait); say(pathlib.Path("who").read_text())',
      'def test_ana(say): serve(say, "Ana", 1.5)',
      'def test_bo(say): time.sleep(0.7); serve(say, "Bo", 0)',
    ];
    expect((await run(tests, [...PYTEST, '-n0'])).found).toEqual(['race: suite > test_ana']);
  });

  test('finds order dependence, and blocks a call around the proxy', async () => {
    const tests = [
      'import os',
      'words = []',
      'def test_sets(say): words.append("French"); say("one", os.environ["UPSTREAM"])',
      'def test_reads(say): say(f"Answer in {words}")',
    ];
    const { found, box } = await run(tests, PYTEST);
    expect(found).toEqual([`live-call: ${new URL(box.upstream.url).host}`, 'order-dependence: suite > test_reads']);
    expect(box.upstream.seen).toEqual([]);
  });
});
