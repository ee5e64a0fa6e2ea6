import { existsSync, realpathSync } from 'node:fs';
import type { Environment } from '../../../core/exchange.js';
import { findPaths, normalPath } from '../../../match/paths.js';
import { secretsInVariables } from '../../../redact/sources.js';
import type { Surroundings } from './protocol.js';
import { sourceOf } from './server-source.js';

function variableOf(option: string): string {
  const name = option.replace(/^-+/, '').replaceAll('-', '_');
  return name.toLowerCase() === 'authorization' ? 'auth' : name;
}

/** A command's options as variables: `--api-key X`, `--api-key=X` and docker's `-e API_KEY=X` all give `api_key`. */
const optionsOf = (command: string[]): Environment[] =>
  command.map((word, index) => {
    const [, name = command[index - 1] ?? '', value = word] = /^([\w-]+)[=:](?!\/\/)(.*)$/s.exec(word) ?? [];
    const isNamed = value !== word || (/^-(?!-?no-)/.test(name) && !word.startsWith('-'));
    return { [isNamed ? variableOf(name) : '']: value };
  });

/** What a server is started with, and so may quote. */
export function surroundingsOf(command: string[], env: Environment): Surroundings {
  const secrets = [env, ...optionsOf(command)].flatMap(secretsInVariables).map(([, secret]) => secret);
  const folders: Surroundings['folders'] = {};
  const texts = { cwd: process.cwd(), ...Object.fromEntries(command.map((word, at) => [`argument ${at}`, word])) };
  for (const [place, text] of Object.entries({ ...env, ...texts })) {
    const [first, second] = findPaths(text ?? '', []);
    const path = first && !second && (text as string).slice(first.start, first.end);
    if (!path || /^(?:OLDPWD|PWD|_)$/.test(place)) continue;
    folders[place] = normalPath(path).replace(/\/$/, '');
    if (existsSync(path)) folders[`${place}, resolved`] = normalPath(realpathSync.native(path));
  }
  return { secrets, folders, source: sourceOf(command, process.cwd()) };
}
