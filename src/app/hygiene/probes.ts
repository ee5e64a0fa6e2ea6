import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { escapePattern } from '../../core/edit.js';
import type { Environment } from '../../core/exchange.js';
import { isLoopback } from '../../upstream/endpoint.js';
import { FAMILIES } from '../../upstream/host-families.js';
import { ROUTES } from '../../upstream/routes.js';
import { variablesOf } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { upstreamsOf } from '../config/sdk-variables.js';
import { withPythonPreload } from '../preload/variables.js';

/** How tests are run: as the command says, one at a time, or one at a time in another order. */
export type Arrangement = 'as given' | 'serial' | 'shuffled';

export const upstreamUrls = async (config: Config): Promise<string[]> =>
  Object.values(await upstreamsOf(config, variablesOf(config), true)).map(({ url }) => url);

/** A pattern for every `host:port` that is not on this machine's loopback. */
export const BEYOND_LOOPBACK = String.raw`^(?!(?:(?:[\w.-]+\.)?localhost|(?:::ffff:)?127(?:\.\d+){3}|::1?|0\.0\.0\.0|none|):[^:]*$)`;

/** A pattern, the same in JavaScript and Python, for the `host:port` of each provider and of the user's upstreams. */
export function upstreamPattern(upstreams: string[]): string {
  const known = [...ROUTES.values()].flatMap(({ url }) => (typeof url === 'string' ? [url] : []));
  const addresses = [...known, ...upstreams].map((text) => {
    const { hostname, port, protocol } = new URL(text);
    const host = isLoopback(hostname)
      ? '(?:localhost|127\\.0\\.0\\.1|::1)'
      : escapePattern(hostname.replace(/^\[|\]$/g, ''));
    return `${host}:${port || (protocol === 'https:' ? 443 : 80)}`;
  });
  const regional = FAMILIES.map(({ hosts }) => `${hosts.source.replace(/^\^|\$$/g, '')}:443`);
  return `^(?:${[...new Set(addresses), ...regional].join('|')})$`;
}

/** Has Node and Python load the files in probes/, even where a script or a package manager starts them. */
export class Probes {
  readonly #folder = mkdtempSync(path.join(tmpdir(), 'reprise-check-'));
  readonly #notes = path.join(this.#folder, 'notes.txt');

  constructor(private readonly blocked: string) {
    // A copy, so that Python writes no cache into the installed package.
    cpSync(path.dirname(createRequire(import.meta.url).resolve('#probe')), this.#folder, { recursive: true });
  }

  /** The variables for the next run. `round` counts the shuffled runs, from 1. */
  begin(env: Environment, arrangement: Arrangement, round: number): Environment {
    writeFileSync(this.#notes, '');
    const joined = (separator: string, ...parts: (string | undefined)[]): string =>
      parts.filter(Boolean).join(separator);
    const isSerial = arrangement !== 'as given';
    return {
      REPRISE_PROBE: JSON.stringify({ notes: this.#notes, blocked: this.blocked, isSerial, round }),
      NODE_OPTIONS: joined(' ', env.NODE_OPTIONS, `--require ${JSON.stringify(path.join(this.#folder, 'probe.cjs'))}`),
      PYTHONPATH: withPythonPreload(joined(path.delimiter, env.PYTHONPATH, this.#folder)),
      PYTEST_PLUGINS: joined(',', env.PYTEST_PLUGINS, 'reprise_probe'),
    };
  }

  /** What the probes noted in this run: the runners that they rearranged, or the addresses that they blocked. */
  noted(topic: 'arranged' | 'blocked'): string[] {
    const lines = readFileSync(this.#notes, 'utf8').split(/\r?\n/);
    return lines.flatMap((line) => (line.startsWith(`${topic} `) ? [line.slice(topic.length + 1)] : []));
  }

  remove(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
