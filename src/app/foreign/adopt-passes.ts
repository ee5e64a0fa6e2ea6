// The runs of the user's command that `reprise adopt` makes.
import type { Environment } from '../../core/exchange.js';
import { Adoption } from '../../diagnose/adopt/adoption.js';
import { InOrder } from '../../diagnose/adopt/in-order.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Run } from '../../take/run.js';
import { SHARED_CASSETTE } from '../../take/take.js';
import type { Report } from '../../take/tally.js';
import type { Config } from '../config/resolve.js';
import type { CommandLauncher, OfflineRun } from '../hygiene/offline.js';
import { replaySealed } from '../hygiene/sealed.js';

export class AdoptPasses {
  /** The addresses that the command has tried to reach. */
  readonly blocked = new Set<string>();

  constructor(
    private readonly config: Config,
    private readonly launch: CommandLauncher,
  ) {}

  /**
   * The cassettes in which a strict replay misses. Only those are paired by order, which could swap the answers of
   * parallel requests that match as they are.
   */
  async missing(): Promise<Set<string>> {
    const cassettes = new Set<string>();
    const prepare = (run: Run): void =>
      void run.watch({
        closed({ index }, { counts }) {
          // A test's miss may be in its part of the shared cassette.
          if (counts.missed) cassettes.add(index.cassette).add(SHARED_CASSETTE);
        },
      });
    // pytest can take seconds over each traceback, and nobody sees these.
    const env = this.#everyTest('--tb=no');
    await this.#run({ title: 'finding what misses', env, prepare, isSilent: true });
    return cassettes;
  }

  /** Replays with `cassettes` answering in order. Those in `failed` had a test that failed even so, and are left out. */
  async inOrder(cassettes: ReadonlySet<string>): Promise<{ adoption: Adoption; failed: string[] }> {
    const takes = new Map<InOrder, Redactor>();
    const failed = new Set<string>();
    /** Those that were used outside any test, for which only the command's exit code speaks. */
    const unjudged = new Set<string>();
    const prepare = (run: Run): void => {
      run.learnerFor = (cursors) => {
        if (!cassettes.has(cursors.index.cassette)) return undefined;
        const learner = new InOrder(cursors);
        takes.set(learner, run.redactor);
        return learner;
      };
      run.watch({
        closed({ cursors: { learner }, index, redactor, result }, { ok }) {
          if (!(learner instanceof InOrder)) return;
          takes.set(learner, redactor);
          if (!learner.pairs.length) return;
          if (!ok || result === 'failed') failed.add(index.cassette);
          else if (!result) unjudged.add(index.cassette);
        },
      });
    };
    const { code } = await this.#run({ title: 'replay by method and URL, in order', env: this.#everyTest(), prepare });
    if (code) for (const cassette of unjudged) failed.add(cassette);
    const passed = [...takes].filter(([{ index }]) => !failed.has(index.cassette));
    return { adoption: new Adoption(new Map(passed)), failed: [...failed] };
  }

  strict(): Promise<{ code: number; report: Report }> {
    return this.#run({ title: 'strict replay', env: {} });
  }

  /** Undoes an `-x` in pytest's config, which would hide the drift of every test after the first that fails. */
  #everyTest(...more: string[]): Environment {
    return { PYTEST_ADDOPTS: [this.config.env.PYTEST_ADDOPTS ?? '', '--maxfail=0', ...more].join(' ') };
  }

  #run(run: OfflineRun): Promise<{ code: number; report: Report }> {
    return replaySealed(this.config, this.launch, run, this.blocked);
  }
}
