// Copies the built command into a folder that needs nothing but Node: node scripts/build-standalone.mjs FOLDER
// Each library becomes one file under its usual name, so the command is unchanged and still loads it on first use.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.mjs';

const out = process.argv[2];
const { name, version, license, type, engines, bin, imports, dependencies } = JSON.parse(readFileSync('package.json'));
const inputs = new Set();

function write(file, text) {
  mkdirSync(path.dirname(path.join(out, file)), { recursive: true });
  writeFileSync(path.join(out, file), text);
}

async function bundle(file, options) {
  const { metafile } = await build({
    ...options,
    outfile: path.join(out, file),
    bundle: true,
    platform: 'node',
    target: 'node20',
    minify: true,
    keepNames: true,
    // Node prints the whole line on which an uncaught error was thrown.
    lineLimit: 500,
    metafile: true,
  });
  for (const input of Object.keys(metafile.inputs)) inputs.add(input);
}

/** The dependencies that a built file loads with `require("ws")` or `lazy("yaml")`. A bundler sees only the first. */
function librariesIn(file) {
  const names = readFileSync(file, 'utf8').match(/(?<=(?<!import)\(")[@\w][\w./-]*(?="\))/g) ?? [];
  return names.filter((text) => Object.hasOwn(dependencies, /^(?:@[^/]+\/)?[^/]*/.exec(text)[0]));
}

// It fails if the folder exists, where files of an earlier build would stay.
mkdirSync(out);
write('package.json', JSON.stringify({ name, version, license, type, engines, bin, imports }, null, 2));

const folders = readdirSync('dist', { withFileTypes: true }).filter((entry) => entry.isDirectory());
const copied = ['cli.js', 'command.cjs', ...folders.map((entry) => entry.name).filter((folder) => folder !== 'types')];
for (const entry of copied) cpSync(`dist/${entry}`, path.join(out, 'dist', entry), { recursive: true });

// The workers are ES modules, which cannot import names from the files below. So they carry their imports inside.
const banner = "import { createRequire as requireAt } from 'node:module';\nconst require = requireAt(import.meta.url);";
for (const file of Object.values(imports).filter((target) => /^\.\/dist\/[^/]+js$/.test(target))) {
  if (file.endsWith('.cjs')) cpSync(file, path.join(out, file));
  else await bundle(file, { entryPoints: [file], format: 'esm', banner: { js: banner } });
}

const commonJs = readdirSync(path.join(out, 'dist'), { recursive: true })
  .filter((file) => file.endsWith('.cjs'))
  .map((file) => `dist/${file}`);
const inWorkers = [...inputs].filter((file) => file.startsWith('dist/'));
const libraries = [...new Set([...commonJs, ...inWorkers].flatMap(librariesIn))].sort();

// The packages of a scope go into one file, as they share state: @peculiar's have one registry of ASN.1 schemas.
const groupOf = (library) => library.split('/')[0];
for (const group of new Set(libraries.map(groupOf))) {
  const members = libraries.filter((library) => groupOf(library) === group);
  const file = `node_modules/_${group.replace('@', '')}.js`;
  const contents = members.map((library) => `exports['${library}'] = () => require('${library}');`).join('\n');
  await bundle(file, { stdin: { contents, resolveDir: '.' }, format: 'cjs' });
  for (const library of members) {
    const stub = `node_modules/${library.replace(/\.js$/, '')}.js`;
    const target = path.posix.relative(path.posix.dirname(stub), file);
    write(stub, `module.exports = require('./${target}')['${library}']();\n`);
  }
}

write('licences.txt', licencesOf(inputs));
