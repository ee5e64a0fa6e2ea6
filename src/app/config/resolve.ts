import { existsSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../../core/error.js';
import type { Environment, Mode } from '../../core/exchange.js';
import { shown } from '../../core/files.js';
import { isObject } from '../../core/json.js';
import { schemaFault, validated } from '../../core/validate.js';
import { compilePattern } from '../../match/rules.js';
import { isCredentialHeader } from '../../redact/sources.js';
import { cassetteFolder } from '../../store/cassette/name.js';
import { ROUTES } from '../../upstream/routes.js';
import { isStoreUrl, STORE_SYNTAX } from '../redis.js';
import { isCi } from './ci.js';
import { readDocument } from './document.js';
import { flagOf, OPTIONS, type Options, variableOf } from './options.js';
import { typoNotices } from './typos.js';

const DEFAULTS = {
  dir: 'cassettes',
  cassette: 'default',
  host: '127.0.0.1',
  logLevel: 'info',
  logFormat: 'text',
  refreshAccepted: false,
  pace: 0,
  maxBodyMb: 128,
  maxDepth: 512,
  maxConcurrent: 10_000,
  shared: ['^GET .*/models$'],
  routeMode: {},
  mcpToken: {},
  upstream: {},
  saveStatus: [],
  matchHeaders: [],
  redact: [],
  rules: [],
} satisfies Options;

type Always = keyof typeof DEFAULTS | 'mode';

export interface Config extends Omit<Options, Always>, Required<Pick<Options, Always>> {
  cwd: string;
  env: Environment;
  maxAgeMs?: number;
  maxBodyBytes: number;
  /** False if `mode` is only the default. */
  isModeChosen: boolean;
  /** Things that the user should hear about. */
  notices: string[];
}

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
export const ageInMs = (age: string): number => Number.parseFloat(age) * (UNITS[age.slice(-1)] as number);

/** Checks each option by itself, so that the error can name it the way the user wrote it. */
function checked(options: Record<string, unknown>, nameOf: (key: string) => string): Options {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [key, value] of given) {
    const fault = schemaFault('config', { [key]: value });
    if (!fault) continue;
    if (!Object.hasOwn(OPTIONS, key)) {
      throw new RepriseError(
        'bad_config',
        `There is no option "${key}". There are: ${Object.keys(OPTIONS).join(', ')}.`,
      );
    }
    const { value: form } = OPTIONS[key as keyof Options];
    const isTyped = nameOf(key) !== key;
    const isUnread = isTyped && typeof value === 'string' && /=|JSON/.test(form ?? '');
    const place = fault.slice(key.length).replace(/^\[\d+\](?= )/, (index) => (isTyped ? '' : index));
    const detail = isUnread ? ` must be ${form}` : place.replace(/^\.([\w-]+)/, ' for "$1"');
    throw new RepriseError('bad_config', `${nameOf(key)}${detail}.`);
  }
  return Object.fromEntries(given);
}

function fromVariables(env: Environment): Options {
  const entries = Object.entries(OPTIONS).map(([key, { read }]) => {
    const raw = env[variableOf(key)];
    // Kubernetes sets REPRISE_PORT=tcp://… in every pod once a service is named "reprise".
    if (key === 'port' && raw?.startsWith('tcp://')) return [key, undefined];
    const text = key === 'redact' ? raw : raw?.trim();
    return [key, text ? (read?.(text) ?? text) : undefined];
  });
  return checked(Object.fromEntries(entries), variableOf);
}

function fromFile(file: string, isRequired: boolean): Options {
  if (!isRequired && !existsSync(file)) return {};
  const options = validated<Options>('config', readDocument(file, 'config file'), shown(file));
  for (const key of ['dir', 'root', 'script'] as const)
    if (options[key] && typeof options[key] === 'string') options[key] = path.resolve(path.dirname(file), options[key]);
  return options;
}

/** A file is committed, so under CI it cannot be what makes a job go live. */
function withoutLiveModes({ mode, mcpMode, routeMode = {}, ...rest }: Options, notices: string[]): Options {
  if (mayGoLive({ mode, mcpMode, routeMode })) {
    notices.push(
      'This is CI, so the live mode in the config file does not apply. To go live in CI, use --mode or REPRISE_MODE.',
    );
  }
  return {
    ...rest,
    ...(mcpMode === 'replay' && { mcpMode }),
    routeMode: Object.fromEntries(Object.entries(routeMode).filter(([, each]) => each === 'replay')),
  };
}

/** The checks that the schema cannot express. */
function checkTogether({ upstream, routes, keyless, matchHeaders, cassette, store }: Config): void {
  const refuse = (message: string): never => {
    throw new RepriseError('bad_config', message);
  };
  for (const [route, url] of Object.entries(upstream)) {
    if (!URL.canParse(url)) refuse(`The upstream of "${route}" is not a valid URL.`);
  }
  for (const [flag, names = []] of Object.entries({ routes, keyless })) {
    const unknown = names.find((route) => !ROUTES.has(route) && !Object.hasOwn(upstream, route));
    if (unknown !== undefined)
      refuse(`--${flag} names "${unknown}", which is none of ${[...ROUTES.keys()].join(', ')}.`);
  }
  for (const name of matchHeaders) {
    if (isCredentialHeader(name))
      refuse(`--match-headers names "${name}", a credential, which is never stored. Use a cassette for each account.`);
  }
  if (store !== undefined && !isStoreUrl(store))
    refuse(`--store must be ${STORE_SYNTAX}. Percent-encode the password.`);
  cassetteFolder(cassette);
}

export const checkFlags = (flags: Options): void => void checked({ ...flags }, flagOf);

/** Flag, then variable, then file, then default. Maps are merged by key, and rules and secret patterns add up. */
export function resolveConfig(flags: Options, env: Environment, cwd: string, nameOf = flagOf): Config {
  const given = checked({ ...flags }, nameOf);
  const variables = fromVariables(env);
  const named = given.config ?? variables.config;
  const notices: string[] = [];
  let file = fromFile(path.resolve(cwd, named ?? 'reprise.config.json'), named !== undefined);
  const chosen = given.mode ?? variables.mode;
  const isInCi = isCi(env);
  if (isInCi) file = withoutLiveModes(file, chosen ? [] : notices);
  // Asking for replay outright means that nothing goes live, whatever the file says about single routes.
  else if (chosen === 'replay') file = withoutLiveModes(file, []);

  const mode: Mode = isInCi || (given.script ?? variables.script ?? file.script) ? 'replay' : 'auto';
  const merged: Record<string, unknown> = { ...DEFAULTS, mode };
  for (const [key, value] of [file, variables, given].flatMap(Object.entries)) {
    const old = merged[key];
    if (key === 'rules' || key === 'redact') merged[key] = [...(old as unknown[]), ...value];
    else merged[key] = isObject(old) && key !== 'script' ? { ...old, ...value } : value;
  }
  const config = { ...merged, cwd, env, notices, isModeChosen: !!(chosen ?? file.mode) } as unknown as Config;
  checkTogether(config);
  notices.push(...typoNotices(Object.keys(env), Object.keys({ ...config.upstream, ...config.routeMode })));
  return {
    ...config,
    dir: path.resolve(cwd, config.dir),
    maxAgeMs: config.maxAge ? ageInMs(config.maxAge) : undefined,
    maxBodyBytes: config.maxBodyMb * 2 ** 20,
  };
}

/** The requests of a test that go to the shared cassette. */
export const sharedPatterns = ({ shared }: Config): RegExp[] =>
  shared.map((source, index) => new RegExp(compilePattern(source, `shared[${index}]`).source));

export const mayGoLive = ({ mode, mcpMode, routeMode = {} }: Options): boolean =>
  [mode, mcpMode, ...Object.values(routeMode)].some((each) => each && each !== 'replay');
