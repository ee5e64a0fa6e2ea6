// Secrets are made at run time, so that no scanner finds one in the repository.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parseTrajectory } from '../../src/store/cassette/format.ts';

/** The same letters and digits for the same label. */
export const madeUp = (label, length = 40) =>
  `7${createHash('sha512').update(label).digest('base64').replace(/\W/g, '')}`.slice(0, length);

/** A cassette cuts texts into lines and frames, so a search must see them whole too. */
function expanded(bytes) {
  try {
    return JSON.stringify(parseTrajectory(bytes));
  } catch {
    return '';
  }
}

/** The name and content of every file in a folder. */
export const everythingIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(path.join(parentPath, name))])
    .map(([name, bytes]) => `${name}\n${bytes.toString('latin1')}${name.endsWith('.json') ? expanded(bytes) : ''}`)
    .join('\n');
