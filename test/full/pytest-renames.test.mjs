import { readFileSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from './python/pytest-project.mjs';

test('renamed tests, classes and files keep their cassettes, and look-alikes get their own', async () => {
  const box = await project(`
class TestCart:
    def test_adds(self, reprise):
        ask("Hi")

@pytest.mark.parametrize("city", ["New York"])
def test_city(reprise, city):
    ask("Hi")
`);
  const edit = (from, to) => box.write('test_it.py', readFileSync(`${box.cwd}/test_it.py`, 'utf8').replace(from, to));
  const run = async (args, env) => {
    const { code, output } = await box.pytest(args, env);
    expect(code, output).toBe(0);
    return output;
  };
  await run([]);
  edit('["New York"]', '["New York", "Rome"]');
  expect(await run(['test_it.py::test_city[Rome]'])).toContain('0 replayed, 1 recorded');

  edit('TestCart', 'TestBasket');
  edit('def test_city', 'def test_town');
  const before = box.files();
  expect(await run([], { CI: 'true' })).toContain('Found the old recordings of 3 renamed tests.');
  expect(box.files()).toEqual(before);
  expect(await run(['-n', '2'])).toContain('Moved the recordings of 3 renamed tests.');

  renameSync(`${box.cwd}/test_it.py`, `${box.cwd}/test_shop.py`);
  expect(await run([])).toContain('Moved the recordings of 3 renamed tests.');
  expect(Object.keys(box.files())).toEqual(Array(3).fill(expect.stringMatching(/^test_shop/)));
  expect(box.upstream.seen).toHaveLength(3);
});
