import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { baseUrlOf } from '../../src/app/config/sdk-variables.ts';
import { ROUTES } from '../../src/upstream/routes.ts';
import { saying } from '../kit/evals/diff/support.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { CLI } from '../support/sandbox.mjs';
import { NOTES_SERVER } from '../transports/mcp/notes-server.mjs';
import { project } from './python/pytest-project.mjs';

const REPLAY = { CI: 'true' };

test('the example passes in parallel and shuffled, with no key, and after a prompt edit says what changed', async () => {
  const box = await project();
  const files = box.files();
  for (const args of [['-n', '2', '-p', 'no:randomly'], ['-p', 'randomly', '--randomly-seed=1'], ['--randomly-seed=2']])
    expect((await box.pytest(args, REPLAY)).result).toBe('5 passed');
  box.write('agent.py', readFileSync(`${box.cwd}/agent.py`, 'utf8').replace('Be brief.', 'Be kind.'));
  const { code, result, output } = await box.pytest(['-n', '2'], REPLAY);
  expect([code, result]).toEqual([1, '5 failed']);
  expect(output.match(/- .*Be brief\.\n.*\+ .*Be kind\./g)).toHaveLength(5);
  expect([box.files(), box.upstream.seen]).toEqual([files, []]);
});

test('REPRISE_MODE=record with a filter records that test alone, and drops what it replaced', async () => {
  const box = await project();
  const before = box.files();
  box.write('test_questions.py', readFileSync(`${box.cwd}/test_questions.py`, 'utf8').replace('When do', 'How do'));
  const env = { REPRISE_MODE: 'record', OPENAI_API_KEY: 'a-made-up-key-for-recording' };
  const { result, output } = await box.pytest(['-k', 'shipping'], env);
  expect(result, output).toBe('1 passed, 4 deselected');
  expect(box.upstream.seen).toHaveLength(1);
  const after = box.files();
  expect(Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name])).toEqual([
    expect.stringMatching(/^test_questions.test_shipping.when-do/),
    expect.stringMatching(/^test_questions.test_shipping.how-do/),
  ]);
  expect(Object.keys(after)).toHaveLength(5);
});

test('under reprise run the takes are those of its proxy', async () => {
  const box = await project();
  const { result, output } = await box.pytest([], REPLAY, { before: [process.execPath, CLI, 'run', '--'] });
  expect(result).toBe('5 passed');
  expect(output).toContain('reprise: 8 replayed, 0 recorded, 0 missed');
  expect(output).not.toContain('NO REQUEST REACHED');
});

test('workers share one proxy, and each test has its own take, name and environment', async () => {
  const routes = Object.fromEntries([...ROUTES.keys()].map((route) => [route, baseUrlOf('', route)]));
  const box = await project(`
BEFORE = {name: os.environ.get(name) for name in ("PATH", "OPENAI_BASE_URL", "OPENAI_API_KEY", "REPRISE_URL")}

@pytest.fixture
def early():
    return os.environ["OPENAI_BASE_URL"]

class TestNames:
    @pytest.mark.parametrize("word", ["a", "A", "a/..", "a b", "a-b", "é"])
    def test_word(self, early, reprise, word):
        assert early == reprise.base_url("openai")
        for route, path in ${JSON.stringify(routes)}.items():
            assert reprise.base_url(route) == reprise.url + path
        print("proxy", reprise.url.split("/t/")[0])
        ask("Hi")
        # As when a long test has left it idle.
        reprise._control._idle[os.getpid()].sock.shutdown(2)

@pytest.mark.parametrize("n", range(4))
def test_untouched(n):
    assert {name: os.environ.get(name) for name in BEFORE} == BEFORE

@pytest.mark.reprise(cassette="outer")
class TestMarked:
    @pytest.mark.reprise(cassette="inner")
    def test_nearest(self):
        ask("Hi")

class TestOverride:
    @pytest.fixture
    def reprise(self):
        return "mine"

    def test_own(self, reprise):
        assert (reprise, os.environ.get("REPRISE_URL")) == ("mine", None)
`);
  mkdirSync(`${box.cwd}/sub`);
  const { result, output } = await box.pytest(['-n', '2', '..'], {}, { cwd: `${box.cwd}/sub` });
  expect(result).toBe('12 passed');
  expect(new Set(output.match(/proxy http.*/g)).size).toBe(1);
  const folders = Object.keys(box.files()).map((name) => path.dirname(name));
  expect(folders).toEqual(['inner', ...Array(6).fill(expect.stringMatching(/^test_it.testnames.test_word-[^/]+$/))]);
});

test("openai's module client follows each test, and tests that run in forks share one proxy", async () => {
  const box = await project(`
import openai

@pytest.mark.parametrize("n", range(2))
def test_module(reprise, n):
    openai.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
    assert reprise.report()["counts"]["recorded"] == 1
    print("proxy", reprise.url.split("/t/")[0])

def test_forked(reprise):
    ask("Hi")
    print("proxy", reprise.url.split("/t/")[0])
`);
  box.write(
    'conftest.py',
    `import os
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item):
    if item.name != "test_forked":
        return None
    if not os.fork():
        reports = runtestprotocol(item, log=False)
        with open("forked.txt", "w") as file:
            file.write(reports[1].capstdout)
        os._exit(0)
    os.wait()
    return True

def pytest_collection_modifyitems(items):
    items.reverse()
`,
  );
  const { result, output } = await box.pytest(['-p', 'no:randomly']);
  expect(result, output).toBe('2 passed');
  expect(output).toContain(readFileSync(`${box.cwd}/forked.txt`, 'utf8').match(/proxy http.*/)[0]);
});

test('a miss fails the test though it was swallowed, expected to fail, or followed by a skip', async () => {
  const box = await project(`
def test_swallowed(reprise):
    ask("Hi")

@pytest.mark.xfail
def test_xfail(reprise):
    assert ask("Hi")

def test_skipped(reprise):
    ask("Hi") or pytest.skip("no model")

@pytest.fixture
def late(reprise):
    yield
    ask("Bye")

def test_in_teardown(late):
    pass
`);
  const { result, output } = await box.pytest([], REPLAY);
  expect(result).toBe('3 failed, 1 passed, 1 error');
  for (const name of ['swallowed', 'xfail', 'skipped', 'in_teardown'])
    expect(output).toMatch(new RegExp(`Nothing is recorded in \\S*test_it/test_${name}`));
});

test('a rerun starts its cassette over, and a failed test drops nothing', async () => {
  const box = await project(`
tries = []

def test_flaky(reprise):
    assert ask(os.environ["QUESTION"])
    tries.append(reprise.url)
    assert len(set(tries)) == 3
`);
  for (const env of [{}, REPLAY])
    expect((await box.pytest(['--reruns', '2'], { QUESTION: 'Hi', ...env })).result).toBe('1 passed, 2 rerun');
  expect(box.upstream.seen).toHaveLength(1);
  expect((await box.pytest([], { QUESTION: 'Other', REPRISE_MODE: 'record', OPENAI_API_KEY: 'none' })).result).toBe(
    '1 failed',
  );
  expect(Object.keys(box.files())).toHaveLength(2);
});

test('a stdio MCP server is recorded, and replayed without being started', async () => {
  const box = await project(`
def test_notes(reprise):
    import anyio
    from mcp import Client, StdioServerParameters

    async def call():
        server = StdioServerParameters(**reprise.mcp_server("notes", "node", os.environ["SERVER"], "notes.log"))
        async with Client(server) as client:
            await client.call_tool("echo", {"text": "ping"})

    anyio.run(call)
    assert [call["mcp"] for call in reprise.trajectory()["calls"]] == [
        {"server": "notes", "name": "echo", "arguments": {"text": "ping"}, "result": "ping"}
    ]
`);
  for (const env of [{ SERVER: NOTES_SERVER }, { SERVER: 'no-such-file', ...REPLAY }]) {
    const { result, output } = await box.pytest([], env);
    expect(result, output).toBe('1 passed');
  }
});

test('a trajectory with traffic that cannot be read raises where it is incomplete', async () => {
  const box = await project(`
from pytest_reprise import RepriseError

def test_refund(reprise):
    urlopen(f"{reprise.url}/openai/v1/threads/t/runs", b"{}").close()
    trajectory = reprise.trajectory()
    assert len(trajectory["turns"]) == 1
    for look in (lambda: trajectory["calls"], lambda: trajectory.get("snapshot"), lambda: reprise.assert_baseline("b.json")):
        with pytest.raises(RepriseError, match="cannot read these requests"):
            look()
    assert reprise.trajectory(ignore=["openai"])["calls"] == []
`);
  box.upstream.answer = (_, response) => response.end('{"id":"run_1"}');
  const { result, output } = await box.pytest([], { REPRISE_MODE: 'record' });
  expect(result, output).toBe('1 passed');
});

test('a tool call in a stream that ended early is not among the calls', async () => {
  const box = await project(`
def test_refund(reprise):
    body = b'{"model": "m", "stream": true, "messages": [{"role": "user", "content": "Refund it"}]}'
    for expected in ([], ["refund"]):
        with urlopen(f"{reprise.url}/openai/v1/chat/completions", body) as reply:
            reply.read()
        assert [call["name"] for call in reprise.trajectory()["calls"]] == expected
`);
  const whole = REPLIES.chat({ calls: [['refund', {}]], stream: true });
  const replies = [{ ...whole, frames: whole.frames.slice(0, 2) }, whole];
  expect(replies[0].frames.join('')).toContain('refund');
  box.upstream.answer = (_, response) => send(response, replies.shift());
  const { result, output } = await box.pytest([], { REPRISE_MODE: 'record' });
  expect(result, output).toBe('1 passed');
});

test('a baseline is written in the root directory, and allows other words but no other fact', async () => {
  const box = await project(`
def test_refund(reprise, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    ask("Refund it")
    reprise.assert_baseline("baselines/refund.json", embeddings="openai:small", threshold=0.9)
`);
  const record = (text, env) => {
    box.upstream.answer = saying(text);
    return box.pytest([], { REPRISE_MODE: 'record', ...env });
  };
  expect((await record('I have refunded your $10.', { CI: 'true' })).output).toContain('CI writes none');
  expect((await record('I have refunded your $10.')).result).toBe('1 passed');
  expect((await record("Sure! I've refunded your $10.")).result).toBe('1 passed');
  expect((await box.pytest([], REPLAY)).result).toBe('1 passed');
  expect((await record('I have refunded your $90.')).output).toMatch(/AssertionError.*a number changed: "10" → "90"/s);
  expect((await box.pytest([], { REPRISE_UPDATE_BASELINES: '1' })).result).toBe('1 passed');
  expect(readFileSync(`${box.cwd}/baselines/refund.json`, 'utf8')).toContain('$90');
});

test('mistakes are named', async () => {
  const box = await project(`
@pytest.mark.parametrize("n", [
    pytest.param(1, marks=pytest.mark.reprise(mod="auto")),
    pytest.param(2, marks=pytest.mark.reprise("shop")),
    pytest.param(3, marks=pytest.mark.reprise(mode="record")),
    pytest.param(4, marks=pytest.mark.reprise),
    pytest.param(5, marks=pytest.mark.reprise(cassette=b"shop")),
])
def test_options(n):
    pass
`);
  const { result, output } = await box.pytest([], REPLAY);
  expect(result).toBe('1 passed, 4 errors');
  for (const words of [
    /open a take.*mod/,
    /takes options by name/,
    /only texts.*type bytes/,
    /started in replay mode/,
    /No request reached/,
  ])
    expect(output).toMatch(words);
  expect((await box.pytest([], { REPRISE_MODE: 'replya' })).output).toMatch(/REPRISE_MODE must be one of/);
  box.upstream.answer = (_, response) => response.end('hello');
  expect((await box.pytest([], { REPRISE_URL: box.upstream.url })).output).toContain('is not Reprise');
  rmSync(`${box.cwd}/node_modules`, { recursive: true });
  expect((await box.pytest([], { PATH: box.cwd })).output).toContain('The reprise command is neither on PATH');
});
