// Compiles the JSON Schemas to plain functions, then bundles src/ into dist/. Dependencies stay outside the bundle.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import Ajv from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';

const ajv = new Ajv({ code: { source: true, esm: true }, allowUnionTypes: true, verbose: true });
const names = readdirSync('schemas').map((file) => file.replace('.schema.json', ''));
for (const name of names) ajv.addSchema(JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8')));
const exported = Object.fromEntries(names.map((name) => [name, `${name}.schema.json`]));
writeFileSync('src/schema/validators.js', standalone(ajv, exported));

for (const name of existsSync('dist') ? readdirSync('dist') : []) {
  if (name !== 'types') rmSync(`dist/${name}`, { recursive: true });
}
const common = { outdir: 'dist', bundle: true, packages: 'external', platform: 'node', target: 'node20' };
const testing = (...entries) => Object.fromEntries(entries.map((name) => [name, `src/testing/${name}.ts`]));
await build({
  ...common,
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/app/index.ts',
    'viewer-worker': 'src/app/viewer-worker.ts',
    'trace-worker': 'src/telemetry/trace-worker.ts',
    assert: 'src/testing/assertions.ts',
    ...testing('client', 'vitest', 'node-test'),
  },
  chunkNames: 'chunk-[hash]',
  splitting: true,
  format: 'esm',
});
chmodSync('dist/cli.js', 0o755);

// Jest loads CommonJS in every kind of project.
await build({
  ...common,
  entryPoints: testing('jest', 'jest-file'),
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  define: { 'import.meta.url': 'ownUrl' },
  banner: { js: "'use strict';\nconst ownUrl = require('node:url').pathToFileURL(__filename).href;" },
});
writeFileSync('dist/jest.d.cts', "export * from './types/testing/jest.js';\n");

// The viewer's page carries its libraries inside, and so their licences beside it.
await build({
  entryPoints: { app: 'src/viewer/app.tsx', index: 'src/viewer/index.html' },
  outdir: 'dist/viewer',
  loader: { '.html': 'copy' },
  bundle: true,
  minify: true,
  target: 'es2022',
});
const licence = (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`;
writeFileSync('dist/viewer/licences.txt', ['preact', 'diff'].map(licence).join('\n\n'));
