// A pytest suite after `reprise import FOLDER`.
import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { interaction, vcrpy } from '../support/old-cassettes.mjs';
import { project } from './python/pytest-project.mjs';

const REPLAY = ['--reprise', '--reprise-mode', 'replay'];

/** A project whose old recorder has a file for each key of `answers`, imported. Each holds the prompt "Hi". */
async function imported(source, answers) {
  const box = await project(source);
  for (const [name, answer] of Object.entries(answers))
    box.write(`cassettes/test_it/${name}.yaml`, vcrpy(interaction('Hi', answer, { model: 'm' })));
  await box.reprise(['import', 'cassettes']);
  return box;
}

test('each test finds its import, whatever its parameters and classes, unless two could have it', async () => {
  const long = `test_city[${'x'.repeat(300)}]`;
  const source = `
LONG = pytest.param("long", id="x" * 300)

@pytest.mark.parametrize("city", ["Oslo", "oslo", "New York", "openai:gpt-4.1/x", "Århus", LONG])
def test_city(city):
    assert ask("Hi") == city

class TestOuter:
    class TestInner:
        def test_it(self):
            assert ask("Hi") == "inner"

        def test_twice(self, reprise):
            assert "TestOuter" in reprise.cassette

class TestInner:
    def test_twice(self):
        assert ask("Hi") == "top"

@pytest.mark.parametrize("sign", ["a-b", "a:b"])
def test_alike(sign, reprise):
    assert reprise.cassette.endswith(f"[{sign}]")
`;
  const box = await imported(source, {
    'test_city[Oslo]': 'Oslo',
    'test_city[oslo]': 'oslo',
    'test_city[New York]': 'New York',
    'test_city[openai-gpt-4.1-x]': 'openai:gpt-4.1/x',
    'test_city[-xc5rhus]': 'Århus',
    [`${long.slice(0, 215)}...${createHash('md5').update(long).digest('hex')}`]: 'long',
    'TestInner.test_it': 'inner',
    'TestInner.test_twice': 'top',
    'test_alike[a-b]': '',
  });
  const { result, output } = await box.pytest(REPLAY);
  expect(result, output).toBe('11 passed');
});

test("an import under an old file's name is no new test's former cassette, and follows a rename", async () => {
  const source = (name) => `
class ${name}:
    @pytest.mark.parametrize("model", ["new", "a:b", "c:d"])
    def test_ask(self, model):
        assert (ask("Hi") == "a:b") == (model == "a:b")
`;
  const box = await imported(source('TestOld'), { 'TestOld.test_ask[a-b]': 'a:b' });
  const before = box.files();
  expect((await box.pytest(['--reprise', '-k', 'not c:d'])).result).toBe('2 passed, 1 deselected');
  expect(box.files()).toMatchObject(before);

  const text = readFileSync(`${box.cwd}/test_it.py`, 'utf8');
  box.write('test_it.py', text.replace('TestOld', 'TestNew'));
  const { output } = await box.pytest(REPLAY);
  expect(output.match(/^FAILED \S+/gm), output).toEqual(['FAILED test_it.py::TestNew::test_ask[c:d]']);

  rmSync(`${box.cwd}/test_it.py`);
  box.write('test_shop.py', text);
  expect((await box.pytest(['--reprise', '-k', 'a:b'])).output).toContain('Moved the recordings of 1 renamed test.');
  expect(box.upstream.seen).toHaveLength(1);
});

test('adopt leaves out only the test that fails, and base URLs stay as the suite has them', async () => {
  const source = `
AT_IMPORT = os.environ["OPENAI_BASE_URL"]

def test_fails():
    assert ask("Hello") == "other"

def test_passes():
    assert os.environ["OPENAI_BASE_URL"] == AT_IMPORT == os.environ["SUITES_URL"]
    assert "ANTHROPIC_BASE_URL" not in os.environ
    assert ask("Hello") == "Ho"
`;
  const box = await imported(source, { test_passes: 'Ho', test_fails: 'Ho' });
  box.write('pytest.ini', '[pytest]\naddopts = -x -p no:randomly');
  const words = [...REPLAY, '--reprise-keep-base-urls'];
  const env = { SUITES_URL: `${box.upstream.url}/v1`, REPRISE_UPSTREAM: '' };
  const { output } = await box.pytest(words, env, { before: [`${box.cwd}/node_modules/.bin/reprise`, 'adopt', '--'] });
  expect(output).toMatch(/Left as they are.*\n {2}test_it\/test_fails\n.*adopted 1 request/s);
  expect((await box.pytest([...words, '-k', 'passes'], env)).result).toBe('1 passed, 1 deselected');
});
