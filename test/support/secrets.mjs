// Secrets are made at run time, so that no scanner finds one in the repository.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The same letters and digits for the same label. */
export const madeUp = (label, length = 40) =>
  `7${createHash('sha512').update(label).digest('base64').replace(/\W/g, '')}`.slice(0, length);

/** The name and content of every file in a folder. */
export const everythingIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${name}\n${readFileSync(path.join(parentPath, name), 'latin1')}`)
    .join('\n');
