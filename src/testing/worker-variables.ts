import type { Environment } from '../core/exchange.js';
import { DUMMY_KEY } from '../upstream/routes.js';
import type { ControlClient, RemoteTake } from './client.js';
import { router, TestCaller } from './router.js';

/** The name of the overlap take's cassette. It is worded as advice, because a miss's message quotes it. */
const OVERLAP = 'tests overlap, so use reprise.baseUrl() or reprise.env in place of process.env';

/** A test that has a take, or is waiting for it. */
export class RunningTest extends TestCaller {
  declare take?: RemoteTake;
  /** How many requests the overlap take had refused when this test began. */
  refusals = 0;
}

/**
 * Replays an empty cassette while tests overlap, so that each request is refused and counted, even if a subprocess
 * hides the error.
 */
interface OverlapTake {
  opening: Promise<RemoteTake>;
  take?: RemoteTake;
  refusals: number;
}

/**
 * Points a worker's variables at its one running test, and at a take that refuses everything while there are several.
 */
export class WorkerVariables {
  /** Where the variables point now. */
  #current?: RemoteTake;
  readonly #dummies: Record<string, string> = {};
  #overlap?: OverlapTake;
  #outside?: RemoteTake;
  #saved: { env: Environment; name: string; before?: string; ours: string }[] = [];
  /** If Reprise is a set-up file: true for a variable that points at the suite's own server, and so must not change. */
  isSuitesOwn?: (name: string, value?: string) => boolean;

  constructor(private readonly environments: () => Environment[]) {}

  /**
   * If Reprise is a set-up file, the variables point at this take between tests, for subprocesses that a hook starts.
   */
  setOutside(take?: RemoteTake): void {
    this.#outside = take;
    this.#point();
  }

  join(test: RunningTest): void {
    test.refusals = this.#overlap?.refusals ?? 0;
    router.add(test);
  }

  async enter(test: RunningTest, take: RemoteTake, client: ControlClient): Promise<void> {
    test.take = take;
    router.noteTake(take, test);
    // Remember the dummy keys: a later take omits those that are set, though they are unset when this test ends.
    for (const [name, value] of Object.entries(take.env)) if (value === DUMMY_KEY) this.#dummies[name] = value;
    if (router.running.length > 1) {
      this.#overlap ??= { opening: client.open({ cassette: OVERLAP, mode: 'replay' }), refusals: 0 };
      const overlap = this.#overlap;
      overlap.take = await overlap.opening;
      router.noteBase(overlap.take.url);
    }
    this.#point();
  }

  /**
   * The variables change synchronously. Resolves to true if a request that belonged to no one test was refused during
   * it.
   */
  async leave(test: RunningTest): Promise<boolean> {
    const overlap = this.#overlap;
    router.remove(test);
    const isLast = !router.running.length;
    if (isLast) this.#overlap = undefined;
    this.#point();
    if (!overlap) return test.hasAmbiguousCall;
    // Chained, so that the last test does not close the take while another is asking for its report.
    const asking = overlap.opening.then(async (take) => {
      const { counts } = await (isLast ? take.close(overlap.refusals ? 'failed' : 'passed') : take.report());
      overlap.refusals = counts.missed;
      return take;
    });
    overlap.opening = asking;
    await asking;
    return test.hasAmbiguousCall || overlap.refusals > test.refusals;
  }

  /** A take's variables, with no dummy in place of a key that `own` has. */
  variables(take: RemoteTake, own: Environment): Record<string, string> {
    const entries = Object.entries({ ...this.#dummies, ...take.env });
    return Object.fromEntries(entries.filter(([name, value]) => value !== DUMMY_KEY || (own[name] || value) === value));
  }

  #point(): void {
    const [first, second] = router.running as RunningTest[];
    const target = (second ? undefined : first?.take) ?? this.#overlap?.take ?? this.#outside;
    if (target === this.#current) return;
    for (const { env, name, before, ours } of this.#saved) {
      if (env[name] !== ours && this.isSuitesOwn?.(name, env[name])) continue;
      if (before === undefined) delete env[name];
      else env[name] = before;
    }
    this.#saved = [];
    this.#current = target;
    if (!target) return;
    for (const env of new Set(this.environments())) {
      for (const [name, value] of Object.entries(this.variables(target, env))) {
        if (this.isSuitesOwn?.(name, env[name])) continue;
        this.#saved.push({ env, name, before: env[name], ours: value });
        env[name] = value;
      }
    }
  }
}
