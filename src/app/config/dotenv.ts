import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { messageOf, RepriseError } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import { ifReadable } from '../../core/files.js';
import { lazy } from '../../core/lazy.js';
import { decodeFile } from '../../core/text.js';
import { gitRoot } from '../../match/folders.js';

const dotenv = lazy<typeof import('dotenv')>('dotenv');

const LOADED = ['.env.local', '.env'];
const VARIANT = /^\.env\.(?!local$)(?!.*\b(?:example|sample|template|dist)$)/;
const REFERENCE = /\$\{(\w+)(?::?-([^}]*))?\}|\$([A-Z_][A-Z\d_]*)/g;

/** The working folder and those above it, up to the git root. */
function projectFolders(cwd: string): string[] {
  const folders = [cwd];
  const root = gitRoot(cwd) ?? cwd;
  for (let folder = cwd; folder.length > root.length; folders.push(folder)) folder = path.dirname(folder);
  return folders;
}

/** Node's dotenv ends a bare value at any `#`, and Python's only after a space. Both readings are given. */
function parseBothWays(text: string): Environment[] {
  const whole = text.replace(/^([^=#\r\n]+=[ \t]*)([^\s'"`#]+#[^\s']*)/gm, "$1'$2'");
  return [...new Set([text, whole])].map((each) => dotenv().parse(each));
}

// In Python projects, `.env` is often a virtual environment.
const readDotenv = (file: string): Environment[] =>
  statSync(file, { throwIfNoEntry: false })?.isFile() ? parseBothWays(decodeFile(readFileSync(file), false)) : [];

/** The project's `.env` files, highest precedence first. They are only read: the command loads them itself. */
function readDotenvs(cwd: string): Environment[] {
  const files = projectFolders(cwd).flatMap((folder) => LOADED.map((name) => path.join(folder, name)));
  return files.flatMap((file) => {
    try {
      return readDotenv(file);
    } catch (error) {
      throw new RepriseError(
        'bad_config',
        `Cannot read ${file}, whose secrets must be known to be kept out of cassettes: ${messageOf(error)}.`,
      );
    }
  });
}

/**
 * Files such as `.env.test`. Only their secrets are used, as we cannot know which file the command loads. An unreadable
 * one, such as `.env.production`, is skipped: the command cannot read it either.
 */
const readDotenvVariants = (cwd: string): Environment[] =>
  projectFolders(cwd).flatMap((folder) =>
    ifReadable(() => readdirSync(folder), [])
      .filter((name) => VARIANT.test(name))
      .flatMap((name) => ifReadable(() => readDotenv(path.join(folder, name)), [])),
  );

/** The variables as a program sees them once it has loaded its `.env`. */
function withDotenvs(env: Environment, files: Environment[]): Environment {
  const all: Environment = Object.assign({}, ...files.toReversed(), env);
  // Python's dotenv, dotenv-expand and Compose all fill in references to other variables.
  for (const [name, value] of Object.entries(all)) {
    if (name in env) continue;
    all[name] = value?.replace(
      REFERENCE,
      (whole, braced, otherwise, bare) => all[braced ?? bare] || (otherwise ?? whole),
    );
  }
  return all;
}

interface DotenvContext {
  env: Environment;
  cwd: string;
}

export const variablesOf = ({ env, cwd }: DotenvContext): Environment => withDotenvs(env, readDotenvs(cwd));

export interface Dotenvs {
  variables: Environment;
  loaded: Environment[];
  variants: Environment[];
}

/** The variables, and every file that may hold a secret. */
export function dotenvsOf({ env, cwd }: DotenvContext): Dotenvs {
  const loaded = readDotenvs(cwd);
  return { variables: withDotenvs(env, loaded), loaded, variants: readDotenvVariants(cwd) };
}
