// A pytest suite after `reprise import FOLDER`.
import { expect, test } from 'vitest';
import { interaction, vcrpy } from '../support/old-cassettes.mjs';
import { project } from './python/pytest-project.mjs';

const REPLAY = ['--reprise', '--reprise-mode', 'replay'];

test('each test finds its import, whatever its parameters and classes', async () => {
  const box = await project(`
@pytest.mark.parametrize("city", ["Oslo", "oslo", "New York", "openai:gpt-4.1/x", "Århus"])
def test_city(city):
    assert ask("Hi") == city

class TestOuter:
    class TestInner:
        def test_it(self):
            assert ask("Hi") == "inner"

@pytest.mark.parametrize("sign", ["a-b", "a:b"])
def test_alike(sign, reprise):
    assert reprise.cassette.endswith(f"[{sign}]")
`);
  const answers = {
    'test_city[Oslo]': 'Oslo',
    'test_city[oslo]': 'oslo',
    'test_city[New York]': 'New York',
    'test_city[openai-gpt-4.1-x]': 'openai:gpt-4.1/x',
    'test_city[-xc5rhus]': 'Århus',
    'TestInner.test_it': 'inner',
    'test_alike[a-b]': '',
  };
  for (const [name, answer] of Object.entries(answers))
    box.write(`cassettes/test_it/${name}.yaml`, vcrpy(interaction('Hi', answer)));
  await box.reprise(['import', 'cassettes']);
  expect((await box.pytest(REPLAY)).result).toBe('8 passed');
});

test('adopt leaves out only the test that fails, and base URLs stay as the suite has them', async () => {
  const box = await project(`
AT_IMPORT = os.environ["OPENAI_BASE_URL"]

def test_passes():
    assert os.environ["OPENAI_BASE_URL"] == AT_IMPORT == os.environ["SUITES_URL"]
    assert "ANTHROPIC_BASE_URL" not in os.environ
    assert ask("Hello") == "Ho"

def test_fails():
    assert ask("Hello") == "other"
`);
  for (const name of ['test_passes', 'test_fails'])
    box.write(`cassettes/test_it/${name}.yaml`, vcrpy(interaction('Hi', 'Ho')));
  await box.reprise(['import', 'cassettes']);
  const words = [...REPLAY, '--reprise-keep-base-urls'];
  const env = { SUITES_URL: `${box.upstream.url}/v1`, REPRISE_UPSTREAM: '' };
  const { output } = await box.pytest(words, env, { before: [`${box.cwd}/node_modules/.bin/reprise`, 'adopt', '--'] });
  expect(output).toMatch(/Left as they are.*\n {2}test_it\/test_fails\n.*adopted 1 request/s);
  expect((await box.pytest([...words, '-k', 'passes'], env)).result).toBe('1 passed, 1 deselected');
});
