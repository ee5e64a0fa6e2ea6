import { mkdtempSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { test } from 'vitest';
import { chat } from '../support/chat.mjs';
import { tempFolder } from '../support/sandbox.mjs';
import { afterTool, CI, expectAll, LINUX, later, MAC, turns, WINDOWS } from './machines.mjs';

const keyed = (keysOf) => (m) => ({
  body: chat([{ role: 'assistant', input: Object.fromEntries(keysOf(m).map((key) => [key, 1])) }]),
});
const quoted = (make) => (m) => ({ text: `See ${make(m)} please`, says: `I read ${make(m)} now` });
const inRoot = (tail) => quoted((m) => m.under(m.root, tail));
const inTemp = (recorded, replayed) => (m) => m.under(m.temp, m.either(recorded, replayed));
const fileUrl = (file) => encodeURI(`file:///${file.replaceAll('\\', '/').replace(/^\//, '')}`);

const MOVED = {
  'the root': quoted((m) => m.root),
  'a file': inRoot('src/cart.ts'),
  'a closing separator': inRoot('src/'),
  'a line number': inRoot('src/cart.ts:12:3'),
  'names that look like escapes': inRoot('new/test/users.ts'),
  'a name with a percent sign': inRoot('docs/a%20b.md'),
  'a name in another script': inRoot('資料/é.md'),
  'route folders': inRoot('app/(shop)/[id]/[...rest].tsx'),
  'the end of a sentence': quoted((m) => `${m.root}.`),
  'quotes, brackets and Markdown': quoted(
    (m) => `"${m.root}" (${m.root}) \`${m.root}\` **${m.root}** <a>${m.root}</a>`,
  ),
  'a flag and a variable': quoted((m) => `--cwd=${m.root} A=${m.home}`),
  'a glob': inRoot('src/**/*.ts'),
  'a diff': quoted((m) => `\n-${m.root}\n+${m.home}\r\n`),
  'compiler flags': quoted((m) => `cc -I${m.root} -L${m.home}`),
  'after an ellipsis': quoted((m) => `Reading...${m.root}`),
  'a Chinese sentence': quoted((m) => `项目在${m.root}目录下。`),
  'terminal colours': quoted((m) => `\x1b[31m${m.root}\x1b[0m`),
  'a file URL': quoted((m) => fileUrl(`${m.root}/a b.ts`)),
  'JSON text': (m) => {
    const json = JSON.stringify({ out: `ok\n${m.under(m.root, 'a.ts')}\nnext` });
    return { body: afterTool(json), says: json };
  },
  'JSON text in JSON text': (m) => {
    const json = JSON.stringify({ inner: JSON.stringify({ file: m.under(m.root, 'a.ts') }) });
    return { body: afterTool(json), says: json };
  },
  'JSON in a fenced block': (m) => ({
    text: `${m.root} or ${m.home}`,
    says: `In "${m.root}":\n\`\`\`json\n${JSON.stringify({ a: [m.root, `cat ${m.home}`] })}\n\`\`\`\nor "${m.root}"`,
  }),
  'a string in a script': quoted((m) => `await exec({ workdir: ${JSON.stringify(m.under(m.root, 'new'))} })`),
  'two calls in a row, the second cut off': quoted((m) => JSON.stringify({ in: m.root }).repeat(2).slice(0, -1)),
  'after an angle bracket': quoted((m) => `wc <${m.under(m.root, 'a')}`),
  'keys of an object': (m) => ({
    body: chat('Hi', { files: { [m.under(m.root, 'a/b')]: 1, [m.under(m.root, 'aB')]: 1, '/home/m/c': 1 } }),
  }),
  'keys with one last name': keyed((m) => [m.under(m.root, 'index.ts'), m.under(m.root, 'server/index.ts')]),
  'the root among the keys': keyed((m) => [m.root, m.under(m.root, 'server')]),
  'keys that end in a UUID': keyed((m) =>
    m.either(['a/1', 'b/9'], ['a/8', 'b/2']).map((start) => m.under(m.root, start + m.ids[0].slice(1))),
  ),
  'the home folder': quoted((m) => m.under(m.home, '.config/shop')),
  'the temp folder': quoted((m) => m.under(m.temp, 'out.txt')),
  "Node's mkdtemp": quoted(inTemp('job-aB3xZ9/out.txt', 'job-Qw7Lp2/out.txt')),
  "Python's mkdtemp": quoted(inTemp('tmpk3_x9q2a/out.txt', 'tmpzzm41b0c/out.txt')),
  mktemp: quoted(inTemp('tmp.Xk29LmQp0a', 'tmp.b7YtR3nW1z')),
  pytest: quoted(inTemp('pytest-of-ana/pytest-12/test_a0', 'pytest-of-runner/pytest-0/test_a0')),
  'a UUID in the path': quoted((m) => m.under(m.root, `runs/${m.ids[0]}/log.txt`)),
  'only in the reply': () => ({ text: 'Where?', says: 'WORKDIR /home/ana/code/shop' }),
  'after a short flag, and as a default': quoted(
    (m) => `git -C${m.under(m.root, 'a')} \${DIR:-${m.under(m.root, 'b')}}`,
  ),
  'in the history': (m) => ({ body: turns('Where?', m.under(m.root, 'a.ts'), 'Go on') }),
  'a path of the system': quoted(() => '/etc/hosts'),
  'a web address that repeats the root': (m) => ({ text: m.root, says: 'https://a.example/home/ana/code/shop/x' }),
  'a loopback port': quoted((m) => `http://127.0.0.1:${m.either(49152, 38211)}/cart`),
};

test.for(
  [
    ['Linux', 'CI', LINUX, CI],
    ['macOS', 'CI', MAC, CI],
    ['Windows', 'CI', WINDOWS, CI],
    ['Linux', 'Windows', LINUX, later(WINDOWS)],
    ['Windows', 'macOS', WINDOWS, later(MAC)],
    ['Linux', 'Jenkins', LINUX, { ...CI, root: '/var/jenkins/feature%2Fcart@2' }],
  ].filter(([, , , to]) => process.platform !== 'win32' || to.os === 'win32'),
)('folders recorded on %s move to %s', ([, , from, to]) => {
  // A percent sign in a folder's name is escaped again in a URL.
  const { 'a file URL': _, ...rest } = MOVED;
  return expectAll('replayed', to.root.includes('%') ? rest : MOVED, { from, to });
});

test.for([LINUX, MAC, WINDOWS])('another place than on $os misses', (from) =>
  expectAll(
    'missed',
    {
      'another file': (m) => m.under(m.root, m.either('a.ts', 'b.ts')),
      'another case': (m) => m.under(m.root, m.either('a.ts', 'A.ts')),
      'a deeper file': (m) => m.under(m.root, m.either('a.ts', 'src/a.ts')),
      'the parent': (m) => m.under(m.root, m.either('src/.', 'src/..')),
      'a closing separator': (m) => m.under(m.root, m.either('src', 'src/')),
      'another route folder': (m) => m.under(m.root, m.either('[id]/a', '[slug]/a')),
      'an escaped separator': (m) => m.under(m.root, m.either('a/b', 'a%2Fb')),
      'a sibling of the root': (m) => m.under(m.root + m.either('', '-old'), 'a.ts'),
      'what a Chinese sentence goes on to say': (m) => `${m.root}${m.either('目录下', '目录外')}`,
      'the root became home': (m) => m.under(m.either(m.root, m.home), 'a.ts'),
      'home became temp': (m) => m.under(m.either(m.home, m.temp), 'a.ts'),
      'the root became a stranger': (m) => m.under(m.either(m.root, '/srv/other'), 'a.ts'),
      'source and target swapped': (m) => `cp ${m.either(`${m.root} ${m.home}`, `${m.home} ${m.root}`)}`,
      'an escape in a route': (m) => `GET /search/${m.either('a+b', 'a%2Bb')}`,
      'bytes that are not text': (m) => `GET /blob/${m.either('%FE', '%FF')}`,
      'a named temp folder': inTemp('before/a', 'latest/a'),
      'a numbered temp folder': inTemp('batch-000001', 'batch-000002'),
      'a temp folder in camel case': inTemp('job-oldRun', 'job-newRun'),
      'another mkdtemp prefix': inTemp('in-aB3xZ9', 'out-Qw7Lp2'),
      'another file in a fresh folder': inTemp('job-aB3xZ9/a', 'job-Qw7Lp2/b'),
      'one fresh folder became two': (m) => `${inTemp('j-aB3xZ9', 'j-Qw7Lp2')(m)} ${inTemp('j-aB3xZ9', 'j-9kTr4E')(m)}`,
      'a random name in the project': (m) => m.under(m.root, m.either('job-aB3xZ9', 'job-Qw7Lp2')),
      'a chosen port': (m) => `localhost:${m.either(3000, 3001)}`,
      "another host's port": (m) => `db.example:${m.either(49152, 38211)}`,
      'one port became two': (m) => `localhost:${m.either(49152, 38211)} localhost:${m.either(49152, 38212)}`,
    },
    { from },
  ),
);

test('other spellings of a Windows folder move too', () => {
  const spelled = (recorded) => quoted((m) => m.either(recorded, `${m.root}/src/a.ts`));
  const cases = {
    'a small drive letter': spelled('d:\\code\\shop\\src\\a.ts'),
    'forward slashes': spelled('D:/code/shop/src/a.ts'),
    'mixed slashes': spelled('D:\\code\\shop/src/a.ts'),
    'Git Bash': spelled('/d/code/shop/src/a.ts'),
  };
  return expectAll('replayed', cases, { from: WINDOWS });
});

test('a folder behind a symbolic link, like the temp folder of macOS, moves in both spellings', () => {
  const [real, temp] = [tempFolder(), path.join(tempFolder(), 'link')];
  symlinkSync(real, temp, 'junction');
  const cases = [real, temp].map((folder) => quoted((m) => path.join(m.either(folder, m.temp), 'a.txt')));
  return expectAll('replayed', cases, { from: { ...LINUX, temp } });
});

test('escaped slashes stay escaped', () =>
  expectAll('replayed', { sed: quoted((m) => `${m.root}/a.ts`.replaceAll('/', '\\/')) }));

test('a root of /app is not found inside other paths, nor rewritten in an answer', async () => {
  const from = { ...LINUX, root: '/app' };
  await expectAll(
    'replayed',
    {
      moved: (m) => ({ text: `cwd ${m.root}, src/app/b.ts`, says: '<a href="/app/login">' }),
      'a route of that name': () => ({ text: 'GET /app/settings', says: 'It serves /app/settings' }),
    },
    { from },
  );
  await expectAll('missed', { inside: (m) => `src${m.root}/b.ts` }, { from });
});

test('folders that mkdtemp really made match whatever they are called', () => {
  const temp = tempFolder();
  const fresh = () => {
    const folder = mkdtempSync(path.join(temp, 'job'));
    return { body: chat(folder), says: path.join(folder, 'a.txt') };
  };
  const cases = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [index, fresh]));
  return expectAll('replayed', cases, { from: { ...LINUX, temp }, to: { ...CI, temp } });
});
