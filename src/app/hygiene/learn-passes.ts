// The runs of the user's command that `reprise learn` makes.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Environment } from '../../core/exchange.js';
import { LenientLearner } from '../../diagnose/learn/lenient.js';
import type { Observation } from '../../diagnose/learn/sites.js';
import type { Run } from '../../take/run.js';
import type { Report } from '../../take/tally.js';
import type { Config } from '../config/resolve.js';
import type { CommandLauncher } from './offline.js';
import { replaySealed } from './sealed.js';

/** A git hash, and anything else that is made from the time in seconds, is the same within one. */
const LEAST_GAP_MS = 1100;
const TEMP_VARIABLES = process.platform === 'win32' ? ['TEMP', 'TMP'] : ['TMPDIR'];

/** Runs `work` with a new temp folder. The proxy in this process has to know it, as well as the command. */
async function inFreshTemp<T>(work: () => Promise<T>): Promise<T> {
  // A short name, since the path of a Unix socket has at most 104 bytes.
  const folder = mkdtempSync(path.join(tmpdir(), 'r'));
  const before = TEMP_VARIABLES.map((name) => [name, process.env[name]] as const);
  for (const name of TEMP_VARIABLES) process.env[name] = folder;
  try {
    return await work();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export class LearnPasses {
  readonly observations: Observation[] = [];
  /** The addresses that the command has tried to reach. */
  readonly blocked = new Set<string>();
  /** How many lenient passes there have been. */
  count = 0;
  #lastStart = 0;

  constructor(
    private readonly config: Config,
    private readonly launch: CommandLauncher,
  ) {}

  /** A replay in which a request that differs is answered too, and noted. */
  async lenient(): Promise<void> {
    const pass = ++this.count;
    const prepare = (run: Run): void => {
      run.learnerFor = (cursors, world, rules) =>
        new LenientLearner(cursors, world, rules, (observation) => this.observations.push({ ...observation, pass }));
    };
    await inFreshTemp(() => this.#run(`pass ${pass}`, { PYTHONHASHSEED: String(randomInt(1, 2 ** 32)) }, prepare));
  }

  strict(): Promise<{ code: number; report: Report }> {
    return this.#run('strict replay', {});
  }

  async #run(title: string, env: Environment, prepare?: (run: Run) => void): Promise<{ code: number; report: Report }> {
    await setTimeout(Math.max(0, this.#lastStart + LEAST_GAP_MS - Date.now()));
    this.#lastStart = Date.now();
    return replaySealed(this.config, this.launch, { title, env, prepare, isSilent: !!prepare }, this.blocked);
  }
}
