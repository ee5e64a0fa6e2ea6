// Bundles what dist/ uses of each library into dist/libraries/, so that the package installs with no dependencies.
// Each library has a file of its own, which src/core/lazy.ts loads on first use.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licencesOf, packageFoldersOf } from './licences.mjs';

const FOLDER = 'dist/libraries';
/** What the last build bundled. Bundling takes longer than the rest of the build, so it is repeated only on a change. */
const STAMP = `${FOLDER}/bundled.json`;
/** The user's test runner, which must be the copy that runs the tests. */
const RUNNERS = ['vitest', '@jest/globals'];
/** A plugin goes into the file of its host: Ajv tells generated code from data with `instanceof`. */
const HOSTS = { 'ajv-formats': 'ajv' };

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const packageOf = (specifier) => /^(?:@[^/]+\/)?[^/]+/.exec(specifier)[0];

/** The packages of a scope go into one file, as they share state: @peculiar's have one registry of ASN.1 schemas. */
const fileOf = (specifier) => `${HOSTS[specifier] ?? specifier.split('/')[0].replace('@', '')}.cjs`;

/** The esbuild options with which `import … from 'ws'` and `lazy('ws')` both load the bundled library. */
export const useBundledLibraries = {
  define: { BUNDLED_LIBRARIES: '"./libraries/index.cjs"' },
  plugins: [
    {
      name: 'bundled-libraries',
      setup(esbuild) {
        // Package names, but not `node:fs`.
        esbuild.onResolve({ filter: /^[@a-z][^:]*$/ }, ({ path, kind }) => {
          if (kind === 'entry-point') return undefined;
          if (RUNNERS.includes(packageOf(path))) return { external: true };
          // In an ES module, `import()` of the CommonJS below would give only a default export.
          if (kind === 'dynamic-import') return { errors: [{ text: `Load this library with lazy('${path}').` }] };
          return { path, namespace: 'library' };
        });
        esbuild.onLoad({ filter: /./, namespace: 'library' }, ({ path }) => ({
          contents: `module.exports = require('./src/core/lazy.ts').lazy('${path}')();`,
          resolveDir: '.',
        }));
      },
    },
  ],
};

/** A compiled schema requires Ajv's helpers for some keywords, such as `minLength`. */
export const withBundledLibraries = (code) =>
  code.replace(/\brequire\(("[^"]+")\)/g, 'require("../libraries/index.cjs")($1)');

/** Every specifier that the built files load, such as `ws` and `ajv/dist/2020.js`. */
function specifiersInDist() {
  const found = readdirSync('dist', { recursive: true })
    .filter((file) => /\.c?js$/.test(file) && !/^(?:libraries|viewer)\b/.test(file))
    .flatMap((file) => [
      ...readFileSync(`dist/${file}`, 'utf8').matchAll(/(?:\blazy\d*|index\.cjs"\))\("([^#":]+)"\)/g),
    ]);
  const specifiers = [...new Set(found.map(([, specifier]) => specifier))].sort();
  const { libraries } = readJson('package.json');
  const unlisted = specifiers.filter((specifier) => !libraries.includes(packageOf(specifier)));
  if (unlisted.length) throw new Error(`src/ loads ${unlisted.join(', ')}, which "libraries" in package.json lacks.`);
  return specifiers;
}

const versionIn = (folder) =>
  existsSync(`${folder}/package.json`) ? readJson(`${folder}/package.json`).version : null;

function isUpToDate(digest) {
  if (!existsSync(STAMP)) return false;
  const last = readJson(STAMP);
  return last.digest === digest && Object.entries(last.versions).every(([folder, was]) => versionIn(folder) === was);
}

/** Returns the files that went into it. A specifier's code runs only when that specifier is asked for. */
async function bundle(file, specifiers) {
  const contents = specifiers.map((name) => `exports['${name}'] = () => require('${name}');`).join('\n');
  const { metafile } = await build({
    stdin: { contents, resolveDir: '.' },
    outfile: `${FOLDER}/${file}`,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    minify: true,
    keepNames: true,
    // Node prints the whole line on which an uncaught error was thrown.
    lineLimit: 500,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

const indexOf = (specifiers) => `'use strict';
const files = ${JSON.stringify(Object.fromEntries(specifiers.map((name) => [name, `./${fileOf(name)}`])), null, 2)};
module.exports = (name) => {
  if (/^(#|node:)/.test(name)) return require(name);
  if (!files[name]) throw new Error(\`The library \${name} is not bundled. Give lazy() its name as a literal.\`);
  return require(files[name])[name]();
};
`;

/** Call it once the rest of dist/ is built. */
export async function buildLibraries() {
  const specifiers = specifiersInDist();
  const recipe = ['package-lock.json', 'scripts/build-libraries.mjs', 'scripts/licences.mjs'].map((file) =>
    readFileSync(file, 'utf8'),
  );
  const digest = createHash('sha256')
    .update([...recipe, ...specifiers].join('\n'))
    .digest('hex');
  if (isUpToDate(digest)) return;

  rmSync(FOLDER, { recursive: true, force: true });
  const bundles = [...new Set(specifiers.map(fileOf))].map((file) =>
    bundle(
      file,
      specifiers.filter((name) => fileOf(name) === file),
    ),
  );
  const folders = packageFoldersOf((await Promise.all(bundles)).flat());
  writeFileSync(`${FOLDER}/index.cjs`, indexOf(specifiers));
  writeFileSync(`${FOLDER}/licences.txt`, licencesOf(folders));
  const versions = Object.fromEntries(folders.map((folder) => [folder, versionIn(folder)]));
  writeFileSync(STAMP, JSON.stringify({ digest, versions }, null, 2));
}
