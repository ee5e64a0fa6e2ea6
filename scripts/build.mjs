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
await build({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/app/index.ts',
    client: 'src/testing/client.ts',
    assert: 'src/testing/assertions.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunk-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
});
chmodSync('dist/cli.js', 0o755);
