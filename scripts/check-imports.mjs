// A folder of src/ may import only from the rows above its own.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const ROWS = [
  ['core'],
  ['schema', 'viewer'],
  ['wire', 'cassette'],
  ['dialects', 'store', 'upstream'],
  ['redact', 'match', 'script', 'hooks'],
  ['trajectory'],
  ['take', 'history', 'answers'],
  ['telemetry'],
  ['pipeline', 'config'],
  ['server', 'cluster', 'stdio', 'shadow'],
  ['intercept'],
  ['app'],
  ['hygiene', 'foreign'],
  ['testing'],
  ['eval'],
  ['cli'],
];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));
const folderOf = (file) => file.split(path.sep)[0];

const faults = [];
for (const file of readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
  const from = folderOf(file);
  if (rowOf(from) < 0) faults.push(`src/${file}: "${from}" is in no row`);
  for (const [, target] of readFileSync(path.join('src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
    const to = folderOf(path.join(path.dirname(file), target));
    if (to !== from && rowOf(to) >= rowOf(from)) faults.push(`src/${file}: "${from}" may not import "${to}"`);
  }
}
console.log(faults.join('\n') || 'Imports point one way.');
process.exitCode = faults.length ? 1 : 0;
