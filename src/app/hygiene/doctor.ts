import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, systemCode } from '../../core/error.js';
import { shown } from '../../core/files.js';
import { plural } from '../../core/text.js';
import { stateFolder } from '../../history/state-folder.js';
import { compilePattern, compileRules } from '../../match/rules.js';
import { FileStore } from '../../store/file-store.js';
import { isAbandoned, journalsIn, readJournal } from '../../store/journal.js';
import { isStale, lockFilesIn } from '../../store/lock.js';
import { WORK_FOLDER } from '../../store/work-folder.js';
import { DUMMY_KEY, ROUTES } from '../../upstream/routes.js';
import { variablesOf } from '../config/dotenv.js';
import { readNoise } from '../config/noise-file.js';
import { type Config, mayGoLive } from '../config/resolve.js';
import { readScript } from '../config/script-file.js';
import { DEFAULT_PORT } from '../config/sdk-variables.js';
import { openSharedStore } from '../redis.js';
import { selectFiles } from './files.js';

export interface Health {
  status: 'ok' | 'warning' | 'error';
  evidence: string;
  remedy?: string;
}
export type HealthResult = Health & { id: string };

const ok = (evidence: string): Health => ({ status: 'ok', evidence });
const warning = (evidence: string, remedy: string): Health => ({ status: 'warning', evidence, remedy });
const error = (evidence: string, remedy: string): Health => ({ status: 'error', evidence, remedy });

export function nodeVersion(version = process.versions.node): Health {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  // The versions between these cannot require an ES module.
  const isFit = (major === 20 && minor >= 20) || (major === 22 && minor >= 13) || major > 22;
  return isFit ? ok(`Node ${version}`) : error(`Node ${version} is too old`, `Install Node ${manifest.engines.node}.`);
}

function configuration(config: Config): Health {
  compileRules(config.rules);
  for (const key of ['redact', 'shared'] as const)
    for (const [index, source] of config[key].entries()) compilePattern(source, `${key}[${index}]`);
  readScript(config);
  readNoise(config.dir);
  const file = path.resolve(config.cwd, config.config ?? 'reprise.config.json');
  const evidence = `${existsSync(file) ? shown(file) : 'no config file'}, mode ${config.mode}`;
  return config.notices.length ? warning(evidence, config.notices.join(' ')) : ok(evidence);
}

async function port({ host, port: chosen }: Config): Promise<Health> {
  const address = `${host}:${chosen ?? DEFAULT_PORT}`;
  const server = createServer();
  try {
    await once(server.listen(chosen ?? DEFAULT_PORT, host), 'listening');
    server.close();
    return ok(`${address} is free`);
  } catch (fault) {
    if (systemCode(fault) !== 'EADDRINUSE')
      return error(`cannot listen on ${address}: ${messageOf(fault)}`, 'Check --host and --port.');
    const remedy = 'Stop what uses it, or choose another with --port.';
    return chosen
      ? error(`${address} is in use`, remedy)
      : warning(`${address} is in use, which only reprise serve needs`, remedy);
  }
}

function allows(place: string, rights: number): boolean {
  try {
    accessSync(place, rights | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function folder(wanted: string, mustWrite: boolean): Health {
  let place = wanted;
  while (!existsSync(place)) place = path.dirname(place);
  const remedy = `Give this user the rights to ${shown(place)}.`;
  if (!statSync(place).isDirectory()) return error(`${shown(place)} is a file, not a folder`, 'Move it away.');
  if (place === wanted && !allows(place, constants.R_OK)) return error(`${shown(place)} cannot be read`, remedy);
  if (!allows(place, constants.W_OK)) return (mustWrite ? error : warning)(`${shown(place)} cannot be written`, remedy);
  return ok(`${shown(wanted)} can be ${place === wanted ? 'read and written' : 'made'}`);
}

function cassetteRights(config: Config): Health {
  const top = folder(config.dir, mayGoLive(config));
  if (top.status !== 'ok') return top;
  const inner = [WORK_FOLDER, ...new FileStore(config.dir, false).cassettes()];
  const folders = inner.map((name) => folder(path.join(config.dir, name), mayGoLive(config)));
  return folders.find(({ status }) => status !== 'ok') ?? top;
}

function keys(config: Config): Health {
  const variables = variablesOf(config);
  const isSet = (name: string): boolean => !['', DUMMY_KEY].includes(variables[name]?.trim() ?? '');
  const routes = [
    ...[...ROUTES].flatMap(([route, { keys: names }]) => (names ? { route, name: names.find(isSet) } : [])),
    ...Object.entries(config.mcpToken).map(([route, name]) => ({ route, name: isSet(name) ? name : undefined })),
  ];
  const have = routes.flatMap(({ route, name }) => (name ? `${route} (${name})` : []));
  const lack = routes.flatMap(({ route, name }) => (name ? [] : route));
  if (have.length) return ok(`set for ${have.join(', ')}${lack.length ? `; not for ${lack.join(', ')}` : ''}`);
  if (!mayGoLive(config)) return ok('no route has a key, and replay needs none');
  return warning(
    'no route has a key, so only local models can be recorded',
    'To record, set a key such as OPENAI_API_KEY in the environment or in .env. Replay needs none.',
  );
}

function locks({ dir }: Config): Health {
  const work = path.join(dir, WORK_FOLDER);
  const left = journalsIn(work)
    .filter(isAbandoned)
    .flatMap((file) => readJournal(file).changes).length;
  if (left) {
    return warning(
      `${shown(work)} holds ${plural(left, 'recording')} from an interrupted run, which git does not see`,
      'Write them to the cassettes: reprise run --mode auto -- node -v',
    );
  }
  const lock = lockFilesIn(work).find(isStale);
  return lock
    ? warning(`${shown(lock)} is a stale lock`, 'Remove it, or leave it: the next recording takes it over.')
    : ok('no stale lock or journal');
}

function git({ dir, cwd, env }: Config): Health {
  const files = selectFiles(dir, []);
  // Also ask about a file that does not exist yet, to find a rule that would ignore only new recordings.
  const asked = [...files, path.join(dir, 'default', 'new-recording.json')];
  const {
    status,
    stdout,
    error: fault,
  } = spawnSync('git', ['check-ignore', '--no-index', '-vz', '--stdin'], {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
    input: asked.join('\0'),
  });
  if (status !== 0 && status !== 1) {
    const why = systemCode(fault) === 'ENOENT' ? 'git is not installed' : `${shown(dir)} is not in this git repository`;
    return warning(why, 'CI needs the cassettes: keep them in version control with the code.');
  }
  // `-v` also lists what a rule with `!` lets in again.
  const [, source, line, pattern, file = ''] =
    [...stdout.matchAll(/([^\0]*)\0(\d*)\0([^\0]*)\0([^\0]*)\0/g)].find((match) => !match[3]?.startsWith('!')) ?? [];
  if (!source) return ok(`${shown(dir)} is not ignored`);
  return error(
    `${source}:${line} (${pattern}) ignores ${files.includes(file) ? shown(path.dirname(file)) : 'new recordings'}, so CI will miss`,
    'Remove that rule, or add an exception for the cassettes.',
  );
}

/** Throws if the store cannot be reached or read. */
async function sharedStore({ store: url }: Config): Promise<Health | undefined> {
  if (!url) return undefined;
  const store = await openSharedStore(url);
  try {
    return ok(`${store.dir} holds ${plural((await store.names()).length, 'cassette')}`);
  } finally {
    store.close();
  }
}

/** A check that does not apply gives nothing. */
const CHECKS: Record<string, (config: Config) => Health | Promise<Health | undefined>> = {
  config: configuration,
  port,
  cassettes: cassetteRights,
  store: sharedStore,
  history: ({ cwd }) => folder(stateFolder(cwd), false),
  keys,
  locks,
  git,
};

/** Changes nothing and calls no upstream. If `read` throws, the checks that need the config are skipped. */
export async function examine(read: () => Config): Promise<HealthResult[]> {
  const results: HealthResult[] = [{ id: 'node', ...nodeVersion() }];
  const failure = (id: string, fault: unknown): HealthResult => ({
    id,
    ...error(messageOf(fault), 'Mend that, and run reprise doctor again.'),
  });
  let config: Config;
  try {
    config = read();
  } catch (fault) {
    return [...results, failure('config', fault)];
  }
  for (const [id, check] of Object.entries(CHECKS)) {
    try {
      const health = await check(config);
      if (health) results.push({ id, ...health });
    } catch (fault) {
      results.push(failure(id, fault));
    }
  }
  return results;
}
