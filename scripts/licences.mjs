// The licence notices that must go with a bundle.
import { readdirSync, readFileSync } from 'node:fs';

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /licen[cs]e|notice|copying/i.test(entry.name))
    .map((entry) => readFileSync(`${folder}/${entry.name}`, 'utf8').trim());
  if (!texts.length && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const by = author ? ` Its author is ${author.name ?? author}.` : '';
  const text = texts.join('\n\n') || `The package names this licence, and has no file with its text.${by}`;
  return `${name} ${version}${license ? ` (${license})` : ''}\n\n${text}\n`;
}

/** The folder of each package that has a file among `files`. */
export function packageFoldersOf(files) {
  return [...new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))].sort();
}

/** One notice for each package. */
export function licencesOf(folders) {
  return [...new Set(folders.map(noticeOf))].sort().join(`\n${'-'.repeat(80)}\n\n`);
}
