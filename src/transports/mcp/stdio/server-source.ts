// The source files of a local MCP server: those that its command names, and those that they import.
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { shortHash } from '../../../core/digest.js';
import { ifReadable, pathFrom } from '../../../core/files.js';
import type { ServerSource } from './protocol.js';

/** Only code counts. A database or a log changes by itself, and a settings file may hold a secret. */
const CODE = /\.(?:[cm]?[jt]s|[jt]sx|py|rb|php|go|sh|ps1|java|kts?|cs)$/;
const INSTALLED = /(?:^|[\\/])(?:node_modules|(?:site|dist)-packages)[\\/]/;
const MOST_FILES = 500;

const JS_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:\/[^"'\n]*)?)["']/g;
const JS_ENDINGS = ['', '.js', '.ts', '.tsx', '/index.js', '/index.ts'];
const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|.*)/gm;

const isOwnCode = (file: string): boolean =>
  CODE.test(file) && !INSTALLED.test(file) && ifReadable(() => statSync(file).isFile(), false);

/** TypeScript imports `./tools.ts` as `./tools.js`. */
const jsModule = (base: string): string[] =>
  [...JS_ENDINGS.map((ending) => path.normalize(base + ending)), base.replace(/js(x?)$/, 'ts$1')]
    .filter(isOwnCode)
    .slice(0, 1);

/** Importing `a.b` runs the package `a` too. */
const pythonModule = (roots: string[], name: string): string[] =>
  name
    .split('.')
    .flatMap((_, at, parts) => roots.map((root) => path.join(root, ...parts.slice(0, at + 1))))
    .flatMap((base) => [`${base}.py`, path.join(base, '__init__.py')])
    .filter(isOwnCode);

function pythonImports(file: string, text: string, roots: string[]): string[] {
  return [...text.replace(/#.*/g, '').matchAll(PYTHON_IMPORT)].flatMap(([, dots, from, list = '']) => {
    const folders = dots ? [path.join(file, ...[...dots].map(() => '..'))] : roots;
    const names = list.split(',').flatMap((item) => /[\w.]+|\*/.exec(item)?.[0] ?? []);
    return names.flatMap((name) => pythonModule(folders, from ? `${from}.${name}` : name));
  });
}

function importsOf(file: string, text: string, roots: string[]): string[] {
  if (file.endsWith('.py')) return pythonImports(file, text, roots);
  return [...text.matchAll(JS_IMPORT)].flatMap(([, name = '']) => jsModule(path.join(path.dirname(file), name)));
}

/** Undefined for a command that names no code of the user's, such as `npx some-server`. */
export function sourceOf(command: string[], cwd: string): ServerSource | undefined {
  // uv's option.
  const folder = path.resolve(cwd, command.find((_, at) => command[at - 1] === '--directory') ?? '');
  const packageRoots = [folder, path.join(folder, 'src')];
  const entries = command.flatMap((word, at) =>
    command[at - 1] === '-m'
      ? pythonModule(packageRoots, `${word}.__main__`).reverse()
      : [path.resolve(folder, word)].filter(isOwnCode),
  );
  const [entry] = entries;
  if (!entry) return undefined;
  const roots = [path.dirname(entry), ...packageRoots];
  const files = new Set(entries);
  const hashes: string[] = [];
  for (const file of files) {
    // Git on Windows changes line endings.
    const text = ifReadable(() => readFileSync(file, 'utf8'), '').replaceAll('\r\n', '\n');
    hashes.push(shortHash(text, 16));
    for (const imported of importsOf(file, text, roots)) if (files.size < MOST_FILES) files.add(imported);
  }
  return { entry: pathFrom(cwd, entry), hash: shortHash(hashes.join(), 12) };
}
