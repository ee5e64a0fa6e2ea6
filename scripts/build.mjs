// Compiles the JSON Schemas to plain functions, then bundles src/ into dist/ and its libraries into dist/libraries/.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import Ajv from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';
import { buildLibraries, useBundledLibraries, withBundledLibraries } from './build-libraries.mjs';
import { buildWordList } from './build-word-list.mjs';
import { licencesOf } from './licences.mjs';

for (const name of existsSync('dist') ? readdirSync('dist') : []) {
  if (name !== 'types' && name !== 'libraries') rmSync(`dist/${name}`, { recursive: true });
}

// One file for each schema, so that a start loads only those that it uses.
const ajv = new Ajv({ code: { source: true }, allowUnionTypes: true, verbose: true });
const names = readdirSync('schemas').map((file) => file.replace('.schema.json', ''));
for (const name of names) ajv.addSchema(JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')));
mkdirSync('dist/validators', { recursive: true });
for (const name of names)
  writeFileSync(
    `dist/validators/${name}.cjs`,
    withBundledLibraries(standalone(ajv, ajv.getSchema(`${name}.schema.json`))),
  );

buildWordList('dist/thesaurus');

// These run in the user's processes, as they are written.
cpSync('src/app/hygiene/probes', 'dist/probes', { recursive: true });
cpSync('src/server/intercept/preload.cjs', 'dist/intercept-preload.cjs');
cpSync('src/app/preload/sitecustomize.py', 'dist/python/sitecustomize.py');
cpSync('integrations/pytest/pytest_reprise/hooks', 'dist/python/_reprise_hooks', {
  recursive: true,
  filter: (file) => !file.endsWith('__pycache__'),
});

const common = { ...useBundledLibraries, outdir: 'dist', bundle: true, platform: 'node', target: 'node20' };
const testing = (...entries) => Object.fromEntries(entries.map((name) => [name, `src/testing/${name}.ts`]));
await build({
  ...common,
  entryPoints: {
    index: 'src/app/index.ts',
    'viewer-worker': 'src/kit/viewer/server/worker.ts',
    'trace-worker': 'src/kit/telemetry/trace-worker.ts',
    assert: 'src/testing/assertions.ts',
    ...testing('client', 'vitest', 'node-test', 'playwright', 'register', 'tool', 'post-worker'),
  },
  chunkNames: 'chunk-[hash]',
  splitting: true,
  format: 'esm',
});

// Jest loads CommonJS in every kind of project. The command starts sooner from one such file than from many modules.
const commonJs = {
  ...common,
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  define: { ...common.define, 'import.meta.url': 'ownUrl' },
  banner: { js: "'use strict';\nconst ownUrl = require('node:url').pathToFileURL(__filename).href;" },
};
await build({
  ...commonJs,
  entryPoints: {
    command: 'src/cli/main.ts',
    assert: 'src/testing/assertions.ts',
    ...testing('client', 'jest', 'jest-file', 'tool'),
  },
});
// Every Node that a command starts must be able to read it.
await build({ ...commonJs, entryPoints: { hook: 'src/testing/hooks/preload.ts' }, target: 'node16' });
const launcher = "import { createRequire } from 'node:module';\ncreateRequire(import.meta.url)('./command.cjs');\n";
writeFileSync('dist/cli.js', `#!/usr/bin/env node\n${launcher}`, { mode: 0o755 });
for (const [entry, source] of Object.entries({ assert: 'assertions', client: 'client', jest: 'jest', tool: 'tool' }))
  writeFileSync(`dist/${entry}.d.cts`, `export * from './types/testing/${source}.js';\n`);

// The viewer's page carries its libraries inside, and so their licences beside it.
await build({
  entryPoints: { app: 'src/kit/viewer/page/app.tsx', index: 'src/kit/viewer/page/index.html' },
  outdir: 'dist/viewer',
  loader: { '.html': 'copy' },
  bundle: true,
  minify: true,
  target: 'es2022',
});
writeFileSync('dist/viewer/licences.txt', licencesOf(['node_modules/preact', 'node_modules/diff']));

await buildLibraries();
