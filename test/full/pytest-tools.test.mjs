import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { backdate } from '../support/backdate.mjs';
import { project } from './python/pytest-project.mjs';

test('recorded tools replay a month later, with their types, under frameworks and a frozen clock', async () => {
  const box = await project(readFileSync(new URL('python/recorded_tools.py', import.meta.url), 'utf8'));
  const recorded = await box.pytest([], { OPENAI_API_KEY: 'a-made-up-key-for-recording' });
  expect(recorded.result, recorded.output).toMatch(/^6 passed/);
  backdate(box);
  const replayed = await box.pytest([], { CI: 'true' });
  expect(replayed.result, replayed.output).toMatch(/^6 passed/);
  expect(box.upstream.seen).toHaveLength(3);
});

test('a result that could not come back fails its test, and with no take a tool only calls through', async () => {
  const box = await project(`
import asyncio
from pytest_reprise import RepriseError, tool

@tool
def connect():
    return object()

def test_with_no_take():
    assert type(connect()) is object

def test_swallows(reprise):
    with pytest.raises(RepriseError):
        connect()

    def fail():
        raise ValueError(object())

    for function in (fail, lambda: asyncio.sleep(0)):
        with pytest.raises(RepriseError):
            tool("other", function)()
`);
  const { result, output } = await box.pytest();
  expect(result, output).toMatch(/^1 failed, 1 passed/);
  expect(output).toContain('The tool connect cannot be recorded: it holds an instance of object');
  expect(output).toContain('Catch the ValueError in the tool');
  expect(output).toContain('Wrap an `async def` function');
});
