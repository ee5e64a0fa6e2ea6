// A copy of the checkout, and fresh Python environments to install it into.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const TOOLS = path.join(CHECKOUT, '.venv/bin');
export const PYTHON = path.join(TOOLS, 'python');

export const scratchFolder = () => realpathSync(mkdtempSync(path.join(tmpdir(), 'reprise wheel-')));

/** Installers get this process's environment, which may name their registries. */
export async function run([program, ...words], { cwd, env } = {}) {
  // A git hook's GIT_DIR would lead back to the checkout.
  const own = { ...process.env, GIT_DIR: undefined, GIT_INDEX_FILE: undefined, PATH: `${TOOLS}:${process.env.PATH}` };
  return (await promisify(execFile)(program, words, { cwd, env: { ...own, ...env } })).stdout;
}

export function write(file, text) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o755 });
}

/** A git repository with the checkout's files, uncommitted changes included. */
export async function copyCheckout(folder) {
  const listed = await run(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: CHECKOUT });
  for (const file of listed.split('\0').filter((name) => name && existsSync(path.join(CHECKOUT, name))))
    cpSync(path.join(CHECKOUT, file), path.join(folder, file));
  const git = (...words) =>
    run(['git', '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], { cwd: folder });
  await git('init');
  await git('add', '.');
  await git('commit', '--quiet', '-m', 'Copy');
}

/** Makes `folder` a PATH that has git, no npm, and a `node` that only tells its `version`, or none. */
export async function pathWithNode(folder, version) {
  mkdirSync(folder, { recursive: true });
  symlinkSync((await run(['sh', '-c', 'command -v git'])).trim(), path.join(folder, 'git'));
  if (version) write(path.join(folder, 'node'), `#!/bin/sh\necho v${version}\n`);
  return folder;
}

export async function newVenv(folder) {
  await run([PYTHON, '-m', 'venv', '--without-pip', folder]);
  const python = path.join(folder, 'bin/python');
  return {
    python,
    reprise: path.join(folder, 'bin/reprise'),
    install: (words, env) => run([PYTHON, '-m', 'pip', '--python', python, 'install', ...words], { env }),
  };
}
