import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { client } from '../server/intercept/clients.mjs';
import { echo } from '../support/chat.mjs';
import { CLI, tempFolder } from '../support/sandbox.mjs';
import { sandboxWith, testBundledLibraries } from './bundled-libraries.mjs';
import { CHECKOUT, copyCheckout, newVenv, PYTHON, pathWithNode, run, scratchFolder, write } from './wheel/installs.mjs';

const WHEEL = `pytest_reprise-${manifest.version}-py3-none-any.whl`;
const LEFTOVERS = ['dist/stale/old.js', 'node_modules/ws/index.js', 'integrations/pytest/pytest_reprise/proxy/old.js'];
const PYTEST_FILE = `
import json
from urllib.request import urlopen

def test_hello(reprise):
    body = json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]}).encode()
    assert b"re: Hello" in urlopen(reprise.base_url("openai") + "/chat/completions", body).read()
`;
const PRINT_COMMAND = `
import json, os, pathlib
from pytest_reprise.command import reprise_command
print(json.dumps(reprise_command(pathlib.Path.cwd(), os.environ)))
`;

const scratch = scratchFolder();
const at = (...names) => path.join(scratch, ...names);
const [clone, wheel] = [at('clone'), at('wheels', WHEEL)];
const pipWheel = (folder, ...words) => [PYTHON, '-m', 'pip', 'wheel', '--no-deps', '-w', folder, ...words];
let venv;

beforeAll(async () => {
  await copyCheckout(clone);
  for (const file of LEFTOVERS) write(path.join(clone, file), 'left over');
  await run(pipWheel(at('wheels'), clone));
  venv = await newVenv(at('venv'));
  await venv.install([wheel]);
}, 300_000);
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const project = (answer, { reprise } = venv) => sandboxWith(reprise, answer);

/** Records a test with the installed plugin, and replays it under the installed command. */
async function expectToWork(installed, env) {
  const box = await project(echo, installed);
  box.write('test_it.py', PYTEST_FILE);
  const pytest = [installed.python, '-m', 'pytest'];
  const PATH = `${path.dirname(installed.reprise)}:${env?.PATH ?? box.env.PATH}`;
  const recorded = await box.reprise([], { program: pytest, env: { PATH } });
  expect(recorded.stdout).toContain('1 passed');
  const replayed = await box.reprise(['run', '--mode', 'replay', '--', ...pytest], { env });
  expect(replayed).toMatchObject({ code: 0, stderr: expect.stringContaining('1 replayed, 0 recorded') });
}

describe('building', () => {
  test('the wheel is small, has short paths and the licences, and nothing that the checkout had left over', async () => {
    const list = 'import sys, zipfile; print(*zipfile.ZipFile(sys.argv[1]).namelist(), sep="\\n")';
    const names = (await run([PYTHON, '-c', list, wheel])).trim().split('\n');
    expect(statSync(wheel).size).toBeLessThan(5_000_000);
    expect(names.filter((name) => name.length > 90 || /old\.js|\.pyc$/.test(name))).toEqual([]);
    const [licences] = readdirSync(at('venv/lib'), { recursive: true }).filter((name) =>
      /libraries.licences/.test(name),
    );
    const notices = readFileSync(at('venv/lib', licences), 'utf8').split('\n');
    const isListed = (name) => notices.some((line) => line.startsWith(`${name} `));
    expect(manifest.libraries.filter((name) => !isListed(name))).toEqual([]);
    expect(names).toContain('pytest_reprise/proxy/dist/thesaurus/LICENSE');
  });

  test('integrations/pytest gives the same wheel, and neither build changes the checkout', async () => {
    await run(pipWheel(at('second'), path.join(clone, 'integrations/pytest')));
    expect(readFileSync(at('second', WHEEL)).equals(readFileSync(wheel))).toBe(true);
    const status = await run(['git', 'status', '--porcelain', '--ignored', '--untracked-files=all'], { cwd: clone });
    const changed = status.split('\n').filter((line) => line && !line.includes('__pycache__'));
    expect(changed.map((line) => line.slice(3)).sort()).toEqual(LEFTOVERS.toSorted());
    for (const file of LEFTOVERS) expect(readFileSync(path.join(clone, file), 'utf8')).toBe('left over');
  });

  test('a git URL with the extra needs no Node, and an old one on PATH does not get in the way', async () => {
    const installed = await newVenv(at('extra'));
    const env = { PATH: await pathWithNode(tempFolder(), '18.19.0') };
    // After a name, pip 23 takes only a URL with a host.
    await installed.install([`pytest-reprise[node] @ git+file://localhost${pathToFileURL(clone).pathname}`], env);
    await expectToWork(installed, env);
  });

  test('uv installs the checkout as editable', async () => {
    const installed = await newVenv(at('uv'));
    await run(['uv', 'pip', 'install', '--python', installed.python, '--editable', clone]);
    await expectToWork(installed);
  });

  test('without build isolation nothing brings Node, so the build says how to get it', async () => {
    const builder = await newVenv(at('builder'));
    await builder.install(['hatchling']);
    const env = { PATH: await pathWithNode(tempFolder(), '18.19.0') };
    await expect(builder.install(['--no-build-isolation', '--no-deps', clone], env)).rejects.toThrow(
      /Reprise needs Node .*node is 18\.19\.0\.\s+Install Node with npm, or run: pip install/,
    );
  });
});

describe('finding the command', () => {
  test.each([
    [undefined, 'there is none on PATH'],
    ['20.19.5', 'node is 20.19.5'],
    ['21.7.3', 'node is 21.7.3'],
    ['22.12.0', 'node is 22.12.0'],
  ])('with Node %s it says what to do', async (version, found) => {
    const box = await project();
    const { code, stderr } = await box.reprise(['ls'], { env: { PATH: await pathWithNode(tempFolder(), version) } });
    expect(code).toBe(1);
    expect(stderr).toContain(`reprise: Reprise needs Node ${manifest.engines.node}, but `);
    expect(stderr).toContain(`${found}.\nInstall Node, or add it to this Python environment`);
  });

  test('it takes the first Node on PATH that fits, and its own proxy before that of the project', async () => {
    const box = await project();
    write(path.join(box.cwd, 'node_modules/.bin/reprise'), '');
    const [old, fit] = [await pathWithNode(tempFolder(), '18.19.0'), await pathWithNode(tempFolder(), '22.13.0')];
    const { stdout } = await box.reprise(['-c', PRINT_COMMAND], {
      program: [venv.python],
      env: { PATH: `${old}:${fit}` },
    });
    expect(JSON.parse(stdout)).toEqual([`${fit}/node`, expect.stringMatching(/pytest_reprise\/proxy\/dist\/cli\.js$/)]);
  });

  test('the source folder looks in node_modules, then on PATH, and the script does not run itself', async () => {
    const box = await project();
    const PYTHONPATH = path.join(CHECKOUT, 'integrations/pytest');
    const command = (PATH) => box.reprise(['-c', PRINT_COMMAND], { program: [venv.python], env: { PYTHONPATH, PATH } });
    const PATH = path.dirname(venv.reprise);
    expect((await command(tempFolder())).stderr).toContain('RepriseError: The reprise command is neither on PATH nor');
    expect(JSON.parse((await command(PATH)).stdout)).toEqual([venv.reprise]);
    expect((await box.reprise(['ls'], { env: { PYTHONPATH, PATH } })).stderr).toContain('off PYTHONPATH');
    const own = path.join(box.cwd, 'node_modules/.bin/reprise');
    write(own, '');
    expect(JSON.parse((await command(PATH)).stdout)).toEqual([own]);
  });
});

describe('from the wheel', () => {
  test('the plugin records and the command replays', () => expectToWork(venv));

  test('the script becomes Node, with its arguments, input, exit code and signals', async () => {
    const box = await project();
    const words = ['', 'a "b" ü'];
    const source = `console.log(JSON.stringify([process.ppid, await new Response(process.stdin).text(), ...process.argv.slice(1)]));
      process.exitCode = 7`;
    const { child, done } = box.start(['run', '--', ...client(source), ...words]);
    child.stdin.end('typed');
    const { code, stdout } = await done;
    expect([code, JSON.parse(stdout)]).toEqual([7, [child.pid, 'typed', ...words]]);

    const waiting = "process.on('SIGTERM', () => process.exit(9)); console.log('ready'); setTimeout(() => {}, 30_000)";
    const endOf = async (options) => {
      const started = box.start(['run', '--', ...client(waiting)], options);
      await once(started.child.stdout, 'data');
      started.child.kill('SIGTERM');
      return (await started.done).code;
    };
    expect(await endOf()).toBe(await endOf({ program: [process.execPath, CLI] }));
  });

  testBundledLibraries(() => venv.reprise);
});
