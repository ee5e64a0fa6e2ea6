import { spawnSync } from 'node:child_process';
import { dummyVariables } from '../app/config/dummy-variables.js';
import { resolveConfig } from '../app/config/resolve.js';
import { messageOf, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { tryParse } from '../core/json.js';
import { enclosingTake } from '../core/take-marker.js';
import type { OpenedTake, TakeRequest } from '../server/control.js';
import { isLoopback } from '../upstream/endpoint.js';
import { ControlClient, type RemoteTake } from './client.js';
import { CLI } from './find-proxy.js';
import { type OutsideTests, router, TestCaller } from './router.js';

const SHARED: TakeRequest = { cassette: 'shared', shared: true };

/** True for a loopback URL that is not a take's or the interceptor's. */
const isLocalServer = (text: string): boolean =>
  /^https?:/.test(text) && URL.canParse(text) && isLoopback(new URL(text).hostname) && !/\/t\/\w+|@/.test(text);

/** Under `reprise run`, a client that is made at import has the run's own base URL. */
export function noteEnclosingBase(env: Environment): void {
  const base = enclosingTake(env);
  if (base) router.noteBase(base);
}

/**
 * Active when Reprise is a set-up file. Sets dummy keys, and sends calls that belong to no test to the shared cassette.
 */
export class OutsideCalls implements OutsideTests {
  #caller?: TestCaller & { take?: RemoteTake };
  readonly #atSetUp: Environment;

  /** `environments` are the tests' own variables, and then any others that must have the keys. */
  constructor(
    private readonly project: string,
    private readonly runner: number,
    private readonly environments: [Environment, ...Environment[]],
  ) {
    try {
      const variables = dummyVariables(resolveConfig({}, { ...environments[0] }, project));
      for (const env of environments) Object.assign(env, variables);
    } catch (error) {
      throw new RepriseError('bad_config', `Reprise cannot start. ${messageOf(error)}`);
    }
    this.#atSetUp = { ...environments[0] };
    router.outside = this;
    router.hook();
  }

  /** True for a base URL on this machine that the suite has set for itself, as for a fake server in `beforeAll`. */
  readonly isSuitesOwn = (name: string, value = ''): boolean =>
    !name.startsWith('REPRISE_') && value !== this.#atSetUp[name] && isLocalServer(value);

  /**
   * The variables with which to start the proxy, without a test file's fake server, which must not become every file's
   * upstream.
   */
  get proxyVariables(): Environment {
    const entries = Object.entries(this.environments[0]);
    return Object.fromEntries(
      entries.map(([name, value]) => [name, this.isSuitesOwn(name, value) ? this.#atSetUp[name] : value]),
    );
  }

  async openWith(client: ControlClient): Promise<RemoteTake> {
    const take = this.#caller?.take ?? (await client.open(SHARED));
    return this.#caller?.take ?? (this.#adopt(take).take as RemoteTake);
  }

  /** For a call at import time. The request hook cannot await, so `reprise attach` opens the take synchronously. */
  open(): TestCaller {
    if (this.#caller) return this.#caller;
    const env = this.proxyVariables;
    const words = [CLI, 'attach', '--runner', String(this.runner), '--open', JSON.stringify(SHARED)];
    const { stdout, stderr, error } = spawnSync(process.execPath, words, { cwd: this.project, env, encoding: 'utf8' });
    const opened = tryParse(stdout ?? '') as OpenedTake | undefined;
    if (!opened) throw new RepriseError('command_failed', stderr?.trim() || messageOf(error));
    process.stderr.write(stderr);
    return this.#adopt(new ControlClient(opened.url, env.REPRISE_TOKEN).adopt(opened));
  }

  #adopt(take: RemoteTake): TestCaller {
    router.noteTake(take);
    this.#caller = Object.assign(new TestCaller(), { take });
    return this.#caller;
  }

  /** Returns the take, if one was opened, and forgets it. A later call opens another. */
  release(): RemoteTake | undefined {
    const take = this.#caller?.take;
    this.#caller = undefined;
    return take;
  }
}
