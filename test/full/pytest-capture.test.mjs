import path from 'node:path';
import { expect, test } from 'vitest';
import { echo } from '../support/chat.mjs';
import { CLI, startUpstream } from '../support/sandbox.mjs';
import { project } from './python/pytest-project.mjs';

const KEY = { OPENAI_API_KEY: 'a-made-up-key-for-recording' };
const CI = { CI: 'true' };
const APP = `
from openai import OpenAI

client = OpenAI(max_retries=0)

def say(text):
    return client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}]).choices[0].message.content
`;

async function suite(source) {
  const box = await project(`from app import say\n${source}`);
  box.upstream.answer = echo;
  box.write('app.py', APP);
  box.write('conftest.py', 'import app');
  return {
    ...box,
    pytest: (args, env, options) => box.pytest(args, { OPENAI_BASE_URL: undefined, ...env }, options),
    cassettes: () => [...new Set(Object.keys(box.files()).map((file) => path.dirname(file)))],
  };
}

test('a client made at import reaches the tests that ask, with warnings as errors, and others are untouched', async () => {
  const box = await suite(`
def test_asks(reprise):
    assert say("one") == "re: one"

def test_silent(reprise):
    pass

def test_untouched():
    with pytest.raises(Exception) as caught:
        say("live")
    assert "looked up api.openai.com" in str(caught.value.__cause__)
`);
  for (const [env, totals] of [
    [{}, '0 replayed, 1 recorded, 0 missed. Spent 18 tokens.'],
    [CI, '1 replayed, 0 recorded, 0 missed.'],
  ]) {
    const { result, output } = await box.pytest(['-W', 'error', '-p', 'no:asyncio'], { ...KEY, ...env });
    expect(result, output).toBe('3 passed');
    expect(output).toContain(`! No request reached a cassette: "test_it/test_silent"\n✓ reprise: ${totals}`);
  }
  expect([box.cassettes(), box.upstream.seen.length]).toEqual([['test_it/test_asks'], 1]);
});

test('--reprise gives a key, a cassette to every test, and the shared one to all else', async () => {
  const box = await suite(`
from contextlib import suppress

assert say("import") == "re: import"

@pytest.fixture(scope="session")
def warm():
    yield say("session")
    with suppress(Exception):
        say(os.environ.get("LAST", "teardown"))

def test_plain(warm):
    assert say("plain") == "re: plain"

def test_silent():
    pass
`);
  expect((await box.pytest(['--reprise'], KEY)).result).toBe('2 passed');
  expect(box.cassettes()).toEqual(['shared', 'test_it/test_plain']);
  for (const [args, count, before] of [
    [[], 4],
    [['-n', '2'], 5],
    [[], 4, [process.execPath, CLI, 'run', '--']],
  ]) {
    const { code, output } = await box.pytest(['--reprise', ...args], CI, { before });
    expect(code, output).toBe(0);
    expect(output.match(/^. reprise: .*missed|No request reached/gm)).toEqual([
      `✓ reprise: ${count} replayed, 0 recorded, 0 missed`,
    ]);
  }
  for (const args of [[], ['-n', '2']]) {
    const { code, output } = await box.pytest(['--reprise', '--reprise-mode=replay', ...args], { ...KEY, LAST: 'new' });
    expect(output).toMatch(/A call outside any test failed.\n.*miss {2}cassette "shared"/);
    expect(code).toBe(1);
  }
  expect(box.upstream.seen).toHaveLength(4);
  expect((await box.pytest(['--reprise', '--reprise-mode=record'], KEY)).output).toContain('4 recorded (4 unchanged)');
});

test("--reprise knows a gateway that a conftest file sets, and does not hide the key in the project's .env", async () => {
  const box = await suite('def test_plain():\n    assert say("Hi") == "re: Hi"');
  const gateway = await startUpstream(echo);
  box.write('.env', 'OPENAI_API_KEY=a-made-up-key-in-a-file');
  box.write(
    'conftest.py',
    `import os
os.environ.setdefault(*open(".env").read().split("="))
os.environ["OPENAI_BASE_URL"] = "${gateway.url}/llm"`,
  );
  const others = box.env.REPRISE_UPSTREAM.replace(/^openai=[^,]*,/, '');
  expect((await box.pytest(['--reprise'], { REPRISE_UPSTREAM: others })).output).toContain('1 recorded');
  expect(gateway.seen).toMatchObject([
    { url: '/llm/chat/completions', headers: { authorization: 'Bearer a-made-up-key-in-a-file' } },
  ]);
});

test('the summary says why a test went live, and names other hosts unless they are recorded', async () => {
  const shop = await startUpstream((_, response) => response.end('paid'));
  const box = await suite(`
import requests

def test_order():
    say(f"Order {os.environ['ID']} is late")

@pytest.mark.reprise(rules=[{"ignore": r"Order (\\w+)"}])
def test_ruled():
    say(f"Order {os.environ['ID']} is late")

def test_hosts():
    assert requests.post("${shop.url}/v1/charges", data={"amount": 5}).text == "paid"
    with pytest.raises(requests.ConnectionError):
        requests.get("https://stats.test/")
`);
  const { host } = new URL(shop.url);
  box.write('reprise.config.json', { hosts: [host] });
  await box.pytest(['--reprise'], { ...KEY, ID: 'abc' });
  const { result, output } = await box.pytest(['--reprise'], { ...KEY, ID: 'xyz' });
  expect(result, output).toBe('3 passed');
  expect(output).toMatch(/! went live {2}cassette "test_it\/test_order".*- Order abc is late\s+\+ Order xyz is late/s);
  expect(output).toContain('! Tests called hosts that are not recorded: stats.test\n');
  expect(output).toContain('2 replayed, 1 recorded');
  expect(shop.seen).toHaveLength(1);

  box.write('reprise.config.json', { hosts: [host], intercept: true });
  const refused = await box.pytest(['--reprise'], { ...CI, ID: 'xyz' });
  expect(refused.result).toBe('1 failed, 2 passed');
  expect(refused.output).toContain('A call to stats.test was refused');
});

test("with --reprise, a session's subprocess uses the shared cassette, and a fake server of the suite's own stays", async () => {
  const fake = await startUpstream(echo);
  const box = await suite(`
import inspect, subprocess, sys
import httpcore

@pytest.fixture(scope="session", autouse=True)
def servers():
    subprocess.run([sys.executable, "-c", "import app; app.say('child')"], check=True)
    os.environ["OPENAI_BASE_URL"] = "${fake.url}"

def test_fake():
    assert ask("Hi") == "re: Hi"

def test_mocks_can_read_the_signature():
    assert inspect.getfullargspec(httpcore.ConnectionPool.handle_request).args == ["self", "request"]
`);
  const { result, output } = await box.pytest(['--reprise'], KEY);
  expect(result, output).toBe('2 passed');
  expect([box.cassettes(), box.upstream.seen.length, fake.seen.length]).toEqual([['shared'], 1, 1]);
});

test('a test that still uses vcrpy gets its answers from there', async () => {
  const box = await suite(`
import urllib.request
import requests, vcr

URL = "https://api.openai.com/v1/models"

@pytest.mark.parametrize("get", [lambda: requests.get(URL).content, lambda: urllib.request.urlopen(URL).read()])
def test_old(get):
    with vcr.use_cassette("old.yaml", record_mode="none"):
        assert get() == b"from vcrpy"
`);
  box.write('old.yaml', {
    version: 1,
    interactions: [
      {
        request: { method: 'GET', uri: 'https://api.openai.com/v1/models', headers: {}, body: null },
        response: { status: { code: 200, message: 'OK' }, headers: {}, body: { string: 'from vcrpy' } },
      },
    ],
  });
  const { result, output } = await box.pytest(['--reprise'], CI);
  expect(result, output).toBe('2 passed');
});
