// Checks the structure that docs/architecture.md describes. Imports of types count too.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path/posix';

/** A folder of src/ imports only from the rows above its own. */
const ROWS = [
  ['core'],
  ['wire'],
  ['dialects', 'store', 'upstream'],
  ['redact', 'match', 'script'],
  ['trajectory'],
  ['take', 'history'],
  ['diagnose'],
  ['transports'],
  ['server'],
  ['app'],
  ['testing'],
  ['cli'],
];
/** The kit may import any folder but `cli`. Only these import the kit. */
const KNOW_THE_KIT = ['app', 'cli'];

const folderOf = (file) => file.split('/')[1];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

function importsOf(file) {
  const specifiers = readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)\.js'/g);
  return [...specifiers].flatMap(([, specifier]) =>
    ['.ts', '.tsx'].map((extension) => path.join(path.dirname(file), specifier + extension)).filter(existsSync),
  );
}

function mayImport(from, to) {
  if (from === to) return true;
  if (from === 'kit') return to !== 'cli';
  return to === 'kit' ? KNOW_THE_KIT.includes(from) : rowOf(to) < rowOf(from);
}

/** One cycle for each import that leads back to a file on the way to it. */
function cyclesIn(imports) {
  const cycles = [];
  const done = new Set();
  function visit(file, way) {
    if (way.includes(file)) cycles.push([...way.slice(way.indexOf(file)), file]);
    else if (!done.has(file)) {
      for (const target of imports.get(file)) visit(target, [...way, file]);
      done.add(file);
    }
  }
  for (const file of imports.keys()) visit(file, []);
  return cycles;
}

const files = readdirSync('src', { recursive: true })
  .map((name) => `src/${name.replaceAll('\\', '/')}`)
  .filter((file) => /\.tsx?$/.test(file));
const imports = new Map(files.map((file) => [file, [...new Set(importsOf(file))]]));

const faults = cyclesIn(imports).map((cycle) => `A cycle: ${cycle.join(' → ')}`);
for (const [file, targets] of imports) {
  const from = folderOf(file);
  if (from !== 'kit' && rowOf(from) < 0) faults.push(`${file}: "${from}" is in no row`);
  for (const target of targets) if (!mayImport(from, folderOf(target))) faults.push(`${file} may not import ${target}`);
}
console.log(faults.join('\n') || 'Imports point one way.');
process.exitCode = faults.length ? 1 : 0;
